/* A walk over the whole graph in the order of its ids, on the calling thread, for an export. */
#pragma once

#include "heap/graph/references.h"
#include "heap/holders/shortest_paths.h"

MUST_CHECK bool graph_walk_objects(struct heap *heap, const char *stage, heap_visit *visit,
                                   void *context);

typedef bool edge_visit(void *context, const struct heap_object *holder,
                        const struct reference *reference, object_id target);

/* Each of the holder's edges, with the reference that it stands for. */
MUST_CHECK bool graph_walk_edges(const struct graph *graph, const struct heap_object *holder,
                                 edge_visit *visit, void *context);

/* How many visits that makes. */
uint32_t graph_walk_count_edges(const struct graph *graph, object_id holder);

/* Trails that reach every object. `shortest` starts zeroed. */
MUST_CHECK bool graph_walk_find_paths(const struct graph *graph, struct shortest_paths *shortest);
