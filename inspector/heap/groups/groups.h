/* Measures what each class, package, waiting line or allocating line retains. */
#pragma once

#include "heap/graph/graph.h"
#include "heap/groups/group.h"

/*
 * Lists the groups of one kind, the largest first; sites go by what they allocated. Nothing counts
 * twice within a group, but several groups may retain the same memory. Fails for GROUP_SITE if
 * tracemalloc has no traces. Adds the bytes of all nodes to `*whole`.
 */
MUST_CHECK bool groups_measure(const struct graph *graph, enum group_kind kind, group_list *groups,
                               uint64_t *whole);
