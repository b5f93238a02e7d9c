/* Adds up the nodes that the same groups retain, so that later steps need not visit each node. */
#pragma once

#include "heap/groups/group_dominators.h"

/* The nodes of one class that have the same set of dominating groups and the same own group. */
struct portion {
    group_set set;
    uint32_t group;
    struct tally tally;
    bool is_native; /* the tally is one of heap/native/tally.h */
};

typedef VECTOR(struct portion) portion_list;

/* Lists the portions of the nodes that are `wanted`, by id, or of all nodes if that is NULL. */
MUST_CHECK bool portions_list(const struct group_dominators *dominators, const bool *wanted,
                              portion_list *portions);

/* Returns how many groups retain the portion, and stores their indices. */
size_t portion_groups(const struct group_dominators *dominators, const struct portion *portion,
                      uint32_t groups[MAX_SET_SIZE + 1]);

MUST_CHECK bool portion_add_to(const struct group_dominators *dominators,
                               const struct portion *portion, struct group_total *total);
