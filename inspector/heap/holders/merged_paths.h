/* The paths to many objects, merged where they differ only in an index or a key. */
#pragma once

#include "heap/holders/route.h"

struct merged_path {
    uint32_t parent;   /* an index in `all`; 0 for one that starts at a root */
    uint64_t label;    /* a hash of the step from there */
    uint64_t item;     /* the index or key of the first step that it took in */
    object_id example; /* of the wanted objects that it ends at */
    uint32_t count;    /* of those */
    uint32_t depth;
    enum root_kind root;
    bool varies;       /* its last step has more than one index or key */
    bool repeats;      /* a later step is the same again, as in a linked list */
    bool is_namespace; /* it ends at a __dict__, whose keys are never merged */
};

struct merged_paths {
    VECTOR(struct merged_path) all;        /* from 1 */
    VECTOR(struct merged_path) with_count; /* those that end at wanted objects, the most first */
    uint32_t *by_id;
};

/* `merged_paths` starts zeroed. */
MUST_CHECK bool merged_paths_make(const struct shortest_paths *shortest, const id_list *wanted,
                                  struct merged_paths *merged_paths);
void merged_paths_free(struct merged_paths *merged_paths);

/* The expression of a route to a bundle's example, with `[*]` where it varies and `…` after a step
 * that repeats. */
void merged_paths_append_expression(const struct merged_paths *merged_paths,
                                    const struct route *route, struct text *out);
