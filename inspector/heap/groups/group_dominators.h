/*
 * For each node, the groups that have a member on every path from the roots to it. Those groups
 * retain the node. This is more than their members dominate one by one, since it includes what
 * several members of a group share.
 */
#pragma once

#include "heap/groups/group_sets.h"
#include "heap/groups/membership.h"

struct group_dominators {
    const struct membership *membership;
    struct group_sets sets;
    group_set *by_id; /* a node's own group is in its set only if another member is above it */
};

/* Cycles that no root reaches count as roots too. `dominators` starts zeroed. */
MUST_CHECK bool group_dominators_find(const struct membership *membership,
                                      struct group_dominators *dominators);
void group_dominators_free(struct group_dominators *dominators);

static inline bool group_retains(const struct group_dominators *dominators, uint32_t group,
                                 object_id id)
{
    return dominators->membership->by_id[id] == group ||
           group_set_has(&dominators->sets, dominators->by_id[id], group);
}
