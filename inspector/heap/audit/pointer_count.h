/* Counts the words of C memory that point to each of a few objects, or into their blocks. */
#pragma once

#include "heap/graph/graph.h"

struct pointer_count {
    object_id id;

    /* Pointers to the object, to its text, or to a C value in it. A registry's entries and the
     * words that the graph has as edges are left out. */
    uint32_t owners;
    uint32_t from_objects; /* the owners in objects' fields that have no edge */
    uint32_t to_blocks;    /* pointers to its inferred blocks from elsewhere */
};

typedef VECTOR(struct pointer_count) pointer_count_list;

/* Fills in the counts, of which the caller has set only the ids. */
MUST_CHECK bool pointer_counts_take(const struct graph *graph, pointer_count_list *counts);
