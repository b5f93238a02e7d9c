/* Finds the groups that retain memory which no single holder does, or a crowd of small ones. */
#pragma once

#include "heap/groups/group.h"
#include "heap/holders/retention.h"

/*
 * Lists those groups, each with only the memory that it explains, so that no byte is in two. Sets
 * `*is_grouped` to an array by id, which the caller frees; to NULL if there is nothing to explain.
 */
MUST_CHECK bool shared_groups_find(const struct retention *retention, const holder_list *holders,
                                   group_list *groups, bool **is_grouped);
