/* Who keeps whom alive. An edge has no name here: route.h finds that again when it is wanted. */
#pragma once

#include "heap/graph/digraph.h"
#include "heap/graph/roots.h"

#include <limits.h>

struct large_surplus {
    object_id id;
    int32_t count;
};

struct graph {
    struct heap *heap;

    /* Counted references, and the inferred ones that the target's count has room for. */
    struct digraph links;
    root_list roots;

    /*
     * By id: its reference count less its edges and counted roots, within the range of the type.
     * Above 0, C code or a running frame holds it, or it is immortal. Only exact references take
     * it below 0, as they do for an interned string and for a deferred count.
     */
    int8_t *surplus;
    VECTOR(struct large_surplus) large_surpluses; /* by id: those of mortal objects beyond it */

    uint8_t *inferred_targets; /* a bit by id: only inferred edges take its surplus to 0 */
};

struct graph *graph_create(struct heap *heap);
void graph_destroy(struct graph *graph);

/* The whole of it, for an object that is not immortal. */
int32_t graph_surplus(const struct graph *graph, object_id id);

static inline bool graph_is_inferred_target(const struct graph *graph, object_id id)
{
    return graph->inferred_targets[id / CHAR_BIT] >> id % CHAR_BIT & 1;
}

/* The objects that stay alive whatever other objects let go of. */
MUST_CHECK bool graph_list_anchors(const struct graph *graph, id_list *anchors);
