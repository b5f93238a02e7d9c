/* The growth between two heaps that none of the largest holders retains, and the paths to it. */
#pragma once

#include "heap/growth.h"

struct grown_path {
    const char *type;
    struct change change;
};

struct shared_growth {
    int64_t bytes;
    bool is_much; /* a large part of all growth; otherwise no paths are sought */
    VECTOR(struct grown_path) paths;
};

/* `holders` and `types` are from growth.h. `shared` starts zeroed; free its `paths` afterwards. */
MUST_CHECK bool shared_growth_find(const struct retention *old, const struct retention *new,
                                   const change_list *holders, const change_list *types,
                                   struct shared_growth *shared);
