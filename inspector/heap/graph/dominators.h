/* Which node every path from the roots to each other node must pass through. */
#pragma once

#include "base/progress.h"
#include "heap/graph/digraph.h"

/* A node's rank is above its dominator's. Rank 0 stands for all the roots together. */
struct dominators {
    uint32_t *rank;      /* by id */
    object_id *id;       /* by rank */
    uint32_t *dominator; /* by rank: the rank of the nearest */
};

/* Cycles that no root reaches count as roots too. `tree` starts zeroed. */
MUST_CHECK bool dominators_find(const struct digraph *graph, const id_list *roots,
                                const struct progress *progress, struct dominators *tree);
void dominators_free(struct dominators *tree);
