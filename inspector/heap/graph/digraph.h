/* A directed graph in two flat arrays. It knows nothing of Python. */
#pragma once

#include "heap/flat_array.h"
#include "heap/object_set.h"

/* An edge is its target's id, shifted past these. One that was dropped leads to NO_OBJECT. */
enum {
    EDGE_LAST = 1 << 0,     /* of its node */
    EDGE_OBSCURE = 1 << 1,  /* Python has no good spelling for it */
    EDGE_INFERRED = 1 << 2, /* it may be no reference at all */
    EDGE_SHIFT = 3,

    /* An inferred edge from an object to itself, through a block of its own. */
    EDGE_BACK_POINTER = EDGE_OBSCURE | EDGE_INFERRED,
};

struct digraph {
    uint32_t count;  /* of nodes, whose ids start at 1 */
    uint32_t *first; /* by id: where its edges start, or 0 if it has none */
    uint32_t *edges; /* from 1 */
};

static inline object_id edge_target(uint32_t edge)
{
    return edge >> EDGE_SHIFT;
}

static inline bool edge_is_back_pointer(uint32_t edge)
{
    return (edge & EDGE_BACK_POINTER) == EDGE_BACK_POINTER;
}

/* Where the node's next edge is; 0 after its last. */
static inline uint32_t digraph_next(const struct digraph *graph, uint32_t at)
{
    return graph->edges[at] & EDGE_LAST ? 0 : at + 1;
}

#define digraph_for_each_edge(at, graph, id) \
    for (uint32_t at = (graph)->first[id]; at; at = digraph_next(graph, at))

/*
 * Where to start so as to reach the nodes whose `reached` is 0. Taken in order, and leaving out
 * those reached by then, each is one that nothing outside its own cycle leads to.
 */
MUST_CHECK bool digraph_list_sources(const struct digraph *graph, const uint32_t *reached,
                                     id_list *sources);
