/* Walks the graph's nodes and edges in the order of their ids, on the calling thread. */
#pragma once

#include "heap/graph/graph.h"
#include "heap/graph/references.h"

MUST_CHECK bool graph_walk_objects(struct heap *heap, const char *stage, heap_visit *visit,
                                   void *context);

/* Visits the objects, and then the blocks as graph_open_node() gives them. */
MUST_CHECK bool graph_walk_nodes(const struct graph *graph, const char *stage, heap_visit *visit,
                                 void *context);

typedef bool edge_visit(void *context, const struct heap_object *holder,
                        const struct reference *reference, object_id target);

/* Visits each of the holder's edges, with the reference that it was made from. */
MUST_CHECK bool graph_walk_edges(const struct graph *graph, const struct heap_object *holder,
                                 edge_visit *visit, void *context);

/* Visits only the edges that lead to or from a block. */
MUST_CHECK bool graph_walk_native_edges(const struct graph *graph, const struct heap_object *holder,
                                        edge_visit *visit, void *context);

/* Returns the number of edges that graph_walk_edges() visits. */
uint32_t graph_walk_count_edges(const struct graph *graph, object_id holder);
