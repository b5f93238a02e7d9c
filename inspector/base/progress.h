/* How long work tells the user that it is alive, and learns that it should stop. */
#pragma once

#include "base/error.h"

struct progress {
    /* False cancels the work. `total` is 0 where it is not known. */
    bool (*report)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
};

/* Call it at least ten times a second, and only on the thread that was asked for the work. */
static inline bool progress_report(const struct progress *progress, const char *stage,
                                   uint64_t done, uint64_t total)
{
    return !progress || !progress->report ||
           progress->report(progress->context, stage, done, total) ||
           fail(ERROR_CANCELLED, "interrupted");
}
