/* The dominator tree: for each node, the nearest node on every path from the roots to it. */
#pragma once

#include "base/progress.h"
#include "heap/graph/digraph.h"

#define LEAF_MARK (UINT32_C(1) << 31)

/*
 * A node's rank is above its dominator's, and rank 0 is a virtual root above all others. Most nodes
 * are leaves, which have no edges. These get no rank of their own, and so take no room.
 */
struct dominators {
    uint32_t *rank;      /* by id; for a leaf, LEAF_MARK and its dominator's rank */
    object_id *id;       /* by rank */
    uint32_t *dominator; /* by rank: the rank of the nearest */
    uint32_t last_rank;
};

static inline bool dominators_is_leaf(const struct dominators *tree, object_id id)
{
    return tree->rank[id] & LEAF_MARK;
}

/* Returns the node's rank, or for a leaf the rank of its dominator. */
static inline uint32_t dominators_place(const struct dominators *tree, object_id id)
{
    return tree->rank[id] & ~LEAF_MARK;
}

/* Returns the rank of the node's immediate dominator. */
static inline uint32_t dominators_above(const struct dominators *tree, object_id id)
{
    uint32_t place = dominators_place(tree, id);
    return dominators_is_leaf(tree, id) ? place : tree->dominator[place];
}

/* Whether every path from the roots to `id` goes through `above`, which may be the same node. */
static inline bool dominators_covers(const struct dominators *tree, object_id above, object_id id)
{
    if (dominators_is_leaf(tree, above))
        return above == id;
    uint32_t rank = dominators_place(tree, id);
    while (rank > tree->rank[above])
        rank = tree->dominator[rank];
    return rank == tree->rank[above];
}

/* Cycles that no root reaches count as roots too. `tree` starts zeroed. */
MUST_CHECK bool dominators_find(const struct digraph *graph, const id_list *roots,
                                const struct progress *progress, struct dominators *tree);
void dominators_free(struct dominators *tree);
