/* Which node every path from the roots to each other node must pass through. */
#pragma once

#include "base/progress.h"
#include "heap/graph/digraph.h"

#define LEAF_MARK (UINT32_C(1) << 31)

/*
 * A node's rank is above its dominator's, and rank 0 stands for all the roots together. Most nodes
 * are leaves, which have no edges. These get no rank of their own, and so take no room.
 */
struct dominators {
    uint32_t *rank;      /* by id; for a leaf, LEAF_MARK and the rank of its nearest dominator */
    object_id *id;       /* by rank */
    uint32_t *dominator; /* by rank: the rank of the nearest */
    uint32_t last_rank;
};

static inline bool dominators_is_leaf(const struct dominators *tree, object_id id)
{
    return tree->rank[id] & LEAF_MARK;
}

/* Its own rank, or for a leaf the one that it hangs from. */
static inline uint32_t dominators_place(const struct dominators *tree, object_id id)
{
    return tree->rank[id] & ~LEAF_MARK;
}

/* The rank of its nearest dominator. */
static inline uint32_t dominators_above(const struct dominators *tree, object_id id)
{
    uint32_t place = dominators_place(tree, id);
    return dominators_is_leaf(tree, id) ? place : tree->dominator[place];
}

/* Cycles that no root reaches count as roots too. `tree` starts zeroed. */
MUST_CHECK bool dominators_find(const struct digraph *graph, const id_list *roots,
                                const struct progress *progress, struct dominators *tree);
void dominators_free(struct dominators *tree);
