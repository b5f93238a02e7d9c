/* Who keeps whom alive. An edge has no name here: route.h finds that again when it is wanted. */
#pragma once

#include "heap/graph/digraph.h"
#include "heap/graph/roots.h"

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
};

struct graph *graph_create(struct heap *heap);
void graph_destroy(struct graph *graph);

/* The objects that stay alive whatever other objects let go of. */
MUST_CHECK bool graph_list_anchors(const struct graph *graph, id_list *anchors);
