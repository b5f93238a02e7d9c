/* For each object, the holder through which the shortest useful path from a root reaches it. */
#pragma once

#include "heap/holders/cycles.h"

struct shortest_paths {
    const struct graph *graph;
    object_id *holder; /* by id: NO_OBJECT if not reached; a root's own id for a root */
    object_id *order;  /* the reached objects, each after its holder */
    uint32_t reached;
    struct address_map named_roots;
    object_id dead_end; /* if the caller sets it, no path goes on from this node */

    /* These are filled only if the roots do not reach all wanted objects. */
    root_list greenlet_roots;
    struct cycles cycles;
    struct address_map survivors; /* by id: the survivors that start a path */
};

/*
 * Searches until all wanted objects are reached. Prefers modules to frames as a start, and edges
 * with Python syntax to those without, and those to inferred ones. `shortest` starts zeroed.
 */
MUST_CHECK bool shortest_paths_find(const struct graph *graph, const id_list *wanted,
                                    struct shortest_paths *shortest);

/* Finds a path to every object. `shortest` starts zeroed. */
MUST_CHECK bool shortest_paths_find_all(const struct graph *graph, struct shortest_paths *shortest);
void shortest_paths_free(struct shortest_paths *shortest);

/* Lists the cycle through an unreachable root, as cycles_trace() does. */
MUST_CHECK bool shortest_paths_trace_cycle(const struct shortest_paths *shortest, object_id root,
                                           id_list *chain);

/* Returns the root for an object that is its own holder. A derived root has no name. */
struct root shortest_paths_root(const struct shortest_paths *shortest, object_id id);
