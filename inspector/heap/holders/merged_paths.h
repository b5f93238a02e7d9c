/* Merges the paths to many objects where they differ only in an index or a key. */
#pragma once

#include "heap/holders/route.h"

struct merged_path {
    uint32_t parent;   /* an index in `all`; 0 at a root */
    uint64_t label;    /* a hash of the step from there */
    uint64_t item;     /* the index or key of the first merged step */
    object_id example; /* one wanted object at the end of the path */
    uint32_t count;    /* the wanted objects at the end of the path */
    uint32_t depth;
    enum root_kind root;
    bool varies;       /* the last step has more than one index or key */
    bool agrees;       /* but only one on the way to the objects of the latest focus */
    bool repeats;      /* a later step is the same again, as in a linked list */
    bool is_namespace; /* the path ends at a __dict__, whose keys are never merged */
};

struct merged_paths {
    VECTOR(struct merged_path) all;        /* from 1 */
    VECTOR(struct merged_path) with_count; /* the paths to wanted objects, by count */
    uint32_t *by_id;
    uint64_t *items; /* by id: the index or key of each step; kept only if the caller provides it */
};

/* `merged_paths` starts zeroed, but for `items`, which it then owns. */
MUST_CHECK bool merged_paths_make(const struct shortest_paths *shortest, const id_list *wanted,
                                  struct merged_paths *merged_paths);
void merged_paths_free(struct merged_paths *merged_paths);

/* Lets expressions show an index or a key that all these objects have in their last few steps.
 * The objects are at the end of one merged path, and `items` has been kept. Overwrites them. */
void merged_paths_focus(struct merged_paths *merged_paths, const struct shortest_paths *shortest,
                        id_list *objects);

/* Appends the route to a merged path's example, with `[*]` where the path varies and `…` after a
 * step that repeats. */
void merged_paths_append_expression(const struct merged_paths *merged_paths,
                                    const struct route *route, struct text *out);
