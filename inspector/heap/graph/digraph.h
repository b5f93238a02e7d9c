/* A directed graph in two flat arrays, independent of Python. */
#pragma once

#include "heap/flat_array.h"
#include "heap/object_set.h"

/* An edge is its target's id, shifted past these flags. A dropped edge leads to NO_OBJECT. */
enum {
    EDGE_LAST = 1 << 0,     /* the last edge of its node */
    EDGE_UNNAMED = 1 << 1,  /* no Python expression follows the edge */
    EDGE_INFERRED = 1 << 2, /* the edge may be no reference at all */
    EDGE_SHIFT = 3,

    /* An inferred edge from a native block to the object that owns it. */
    EDGE_BACK_POINTER = EDGE_UNNAMED | EDGE_INFERRED,
};

struct digraph {
    uint32_t count;  /* of nodes, whose ids start at 1 */
    uint32_t *first; /* by id: the index of the first edge, or 0 */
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

/* Returns the index of the node's next edge; 0 after its last. */
static inline uint32_t digraph_next(const struct digraph *graph, uint32_t at)
{
    return graph->edges[at] & EDGE_LAST ? 0 : at + 1;
}

#define digraph_for_each_edge(at, graph, id) \
    for (uint32_t at = (graph)->first[id]; at; at = digraph_next(graph, at))
