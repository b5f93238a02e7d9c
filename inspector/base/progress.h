/* A callback through which long work reports its progress and can be cancelled. */
#pragma once

#include "base/error.h"

struct progress {
    /* False cancels the work. `total` is 0 where it is not known. */
    bool (*report)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
};

/* Call this at least ten times a second, and only on the thread that started the work. */
static inline bool progress_report(const struct progress *progress, const char *stage,
                                   uint64_t done, uint64_t total)
{
    return !progress || !progress->report ||
           progress->report(progress->context, stage, done, total) ||
           fail(ERROR_CANCELLED, "interrupted");
}
