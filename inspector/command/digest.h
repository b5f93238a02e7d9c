/* What a command tells --children about one process, beside its answer. All of it is optional. */
#pragma once

#include "target/footprint.h"

struct process_digest {
    /* Text shows one answer for all processes with this number. With 0, it is never grouped. */
    uint64_t likeness;
    char summary[64]; /* a few of obhead's own words for the overview: "9 threads" */
    bool has_sizes;   /* processes are then alike only if their private sizes are close */
    struct footprint footprint;
    uint64_t proportional;
};
