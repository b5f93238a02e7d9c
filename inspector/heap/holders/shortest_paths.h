/* For each object, the holder through which the shortest useful path from a root reaches it. */
#pragma once

#include "heap/holders/cycles.h"

struct shortest_paths {
    const struct graph *graph;
    object_id *holder; /* by id: NO_OBJECT if it was not reached, and a root's own id for a root */
    object_id *order;  /* each object that was reached, after its holder */
    uint32_t reached;
    struct address_map named_roots;

    /* Only if the roots do not reach all that are wanted. */
    struct cycles cycles;
    struct address_map survivors; /* by id: those of the cycles that start a trail */
};

/*
 * Searches until it has reached all that are wanted. It prefers modules to frames as a start, and
 * edges that Python can spell to those that it cannot, and those to inferred ones. `shortest`
 * starts zeroed.
 */
MUST_CHECK bool shortest_paths_find(const struct graph *graph, const id_list *wanted,
                                    struct shortest_paths *shortest);
void shortest_paths_free(struct shortest_paths *shortest);

/* For a root that no other reaches: its cycle, as cycles_trace() gives it. */
MUST_CHECK bool shortest_paths_trace_cycle(const struct shortest_paths *shortest, object_id root,
                                           id_list *chain);

/* For an object that is its own holder. One that the graph found has no name. */
struct root shortest_paths_root(const struct shortest_paths *shortest, object_id id);
