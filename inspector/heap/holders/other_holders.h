/*
 * Finds the references that keep an object alive besides its shortest path: those that join the
 * path at the object or above it, from holders that do not depend on the place where they join.
 */
#pragma once

#include "heap/holders/route.h"

enum {
    MAX_OTHER_HOLDERS = 5
};

struct other_holder {
    struct route route; /* to the object that it holds */
    struct route held;  /* the first path, as far as that object; no steps for the path's end */
};

struct other_holders {
    uint64_t count;
    VECTOR(struct other_holder) named; /* the first few, from the end of the path upwards */
};

/* Looks at the path below its last module or class. `others` starts zeroed. */
MUST_CHECK bool other_holders_find(const struct shortest_paths *shortest, object_id id,
                                   struct other_holders *others);
void other_holders_free(struct other_holders *others);
