/* The strongly connected components of a part of a graph. */
#pragma once

#include "heap/graph/digraph.h"

struct components {
    uint32_t *number; /* by id: equal within a component; 0 outside the part */
    id_list order;    /* grouped by component, in reverse topological order */
};

/* Finds the components among the nodes whose `reached` is 0. `components` starts zeroed. */
MUST_CHECK bool components_find(const struct digraph *graph, const uint32_t *reached,
                                struct components *components);
void components_free(struct components *components);
