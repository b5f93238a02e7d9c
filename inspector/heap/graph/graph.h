/* The graph of references between objects. Edges have no names; route.h finds those on demand. */
#pragma once

#include "heap/graph/digraph.h"
#include "heap/graph/roots.h"

#include <limits.h>

struct large_surplus {
    uint64_t id;
    int32_t count;
};

struct graph {
    struct heap *heap;

    /* Counted references, and the inferred ones that the referent's count has room for. */
    struct digraph links;
    root_list roots;

    /*
     * By id: the reference count less the edges and counted roots, clamped to an int8_t. Above 0, C
     * code or a running frame holds the object, or it is immortal. Only exact references take the
     * surplus below 0, as they do for an interned string and for a deferred count.
     */
    int8_t *surplus;
    VECTOR(struct large_surplus) large_surpluses; /* by id: mortal objects above INT8_MAX */

    uint8_t *inferred_targets; /* a bit by id: inferred edges complete the count */
};

struct graph *graph_create(struct heap *heap);
void graph_destroy(struct graph *graph);

/* Returns the unclamped surplus of a mortal object. */
int32_t graph_surplus(const struct graph *graph, object_id id);

static inline bool graph_is_inferred_target(const struct graph *graph, object_id id)
{
    return graph->inferred_targets[id / CHAR_BIT] >> id % CHAR_BIT & 1;
}

/* Lists the objects that stay alive even if no other object refers to them. */
MUST_CHECK bool graph_list_anchors(const struct graph *graph, id_list *anchors);
