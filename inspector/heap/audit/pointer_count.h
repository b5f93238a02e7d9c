/* How many words of C memory point to each of a few objects, and to which part of it. */
#pragma once

#include "heap/graph/graph.h"

struct pointer_count {
    object_id id;

    /* To the object, to its text, or to a C value that lies in it. A registry's entries and the
     * words that the graph has as edges are left out. */
    uint32_t owners;
    uint32_t
        from_objects;   /* of those, the ones in objects' fields that the graph has no edge for */
    uint32_t to_blocks; /* to its inferred blocks, from anywhere but itself and them */
};

typedef VECTOR(struct pointer_count) pointer_count_list;

/* Fills in the counts, each of which starts with its id alone. */
MUST_CHECK bool pointer_counts_take(const struct graph *graph, pointer_count_list *counts);
