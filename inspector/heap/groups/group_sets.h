/* Small sets of groups, each stored once, so that a node needs only a number for its set. */
#pragma once

#include "base/address_map.h"
#include "base/arena.h"
#include "base/vector.h"

/* A set's number. Functions return NO_SET on failure. */
typedef uint32_t group_set;

enum {
    NO_SET,
    EMPTY_SET,
    MAX_SET_SIZE = 256, /* a full set takes no more groups */
    KEPT_INTERSECTIONS = 1 << 14,
};

/* A set is a smaller set and one more group. */
struct set_link {
    group_set rest;
    uint32_t group;
    uint32_t size;
};

struct kept_intersection {
    group_set first;
    group_set second;
    group_set result;
};

struct group_sets {
    VECTOR(struct set_link) links; /* by set */
    struct address_map unions;     /* from a set and a group to the set that has both */
    struct kept_intersection *intersections;
    bool *is_marked; /* by group */
    struct arena arena;
};

/* `sets` starts zeroed. */
MUST_CHECK bool group_sets_start(struct group_sets *sets, size_t group_count);
void group_sets_free(struct group_sets *sets);

/* Loops over a set's groups, with `link` pointing at the link of each. */
#define group_set_for_each(link, sets, set)                                   \
    for (const struct set_link *link = &(sets)->links.items[set]; link->size; \
         link = &(sets)->links.items[link->rest])

bool group_set_has(const struct group_sets *sets, group_set set, uint32_t group);

group_set group_set_add(struct group_sets *sets, group_set set, uint32_t group);

/* Returns `first` itself if `second` has all its groups. */
group_set group_set_intersect(struct group_sets *sets, group_set first, group_set second);
