/* The change in each region of memory between two moments. */
#pragma once

#include "heap/memory_regions.h"

struct region_change {
    const struct memory_region *region; /* the newer, if there is one */
    int64_t bytes;
    int64_t resident;
    int64_t touched;
    uint64_t new_bytes;
    struct footprint new_footprint;
    bool has_touched; /* a core does not tell which pages of its files were used */
};

struct memory_growth {
    struct memory_regions old;
    struct memory_regions new;
    VECTOR(struct region_change) changes; /* of every region; the most growth first */
    bool has_resident;                    /* both are measured */
    int64_t resident;
    int64_t touched; /* of the regions that have it */
};

/* `growth` starts zeroed, and must be freed after a failure too. */
MUST_CHECK bool memory_growth_find(struct heap_cache *old, struct heap_cache *new,
                                   struct memory_growth *growth);
void memory_growth_free(struct memory_growth *growth);
