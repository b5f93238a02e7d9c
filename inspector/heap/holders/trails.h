/* For each object, the holder through which the shortest useful path from a root reaches it. */
#pragma once

#include "heap/holders/cycles.h"

struct trails {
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
 * edges that Python can spell to those that it cannot, and those to inferred ones. `trails` starts
 * zeroed.
 */
MUST_CHECK bool trails_find(const struct graph *graph, const id_list *wanted,
                            struct trails *trails);
void trails_free(struct trails *trails);

/* For a root that no other reaches: its cycle, as cycles_trace() gives it. */
MUST_CHECK bool trails_trace_cycle(const struct trails *trails, object_id root, id_list *chain);

/* For an object that is its own holder. One that the graph found has no name. */
struct root trails_root(const struct trails *trails, object_id id);
