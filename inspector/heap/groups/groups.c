#include "heap/groups/groups.h"

#include "heap/groups/by_module.h"
#include "heap/groups/by_site.h"
#include "heap/groups/by_task.h"
#include "heap/groups/by_type.h"
#include "heap/groups/portions.h"

static bool add_up(const struct group_dominators *dominators, uint64_t *whole)
{
    struct node_group **groups = dominators->membership->groups.items;
    CLEANUP(vector_free) portion_list portions = {0};
    if (!portions_list(dominators, NULL, &portions))
        return false;
    vector_for_each (portion, &portions) {
        uint32_t indices[MAX_SET_SIZE + 1];
        *whole += (uint64_t)portion->tally.bytes;
        for (size_t i = portion_groups(dominators, portion, indices); i--;) {
            if (!portion_add_to(dominators, portion, &groups[indices[i]]->retained))
                return false;
        }
    }
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct node_group *first = left;
    const struct node_group *second = right;
    int order = compare_u64(second->allocated, first->allocated);
    order = order ? order : compare_u64(second->retained.bytes, first->retained.bytes);
    order = order ? order : strcmp(first->name, second->name);
    return order ? order : compare_u64(second->count, first->count);
}

static bool take_groups(struct membership *membership, group_list *groups)
{
    for (size_t i = FIRST_GROUP; i < membership->groups.count; i++) {
        if (!membership_hand_over(membership->groups.items[i], groups))
            return false;
    }
    vector_sort(groups, compare_groups);
    return true;
}

bool groups_measure(const struct graph *graph, enum group_kind kind, group_list *groups,
                    uint64_t *whole)
{
    CLEANUP(membership_free) struct membership membership = {0};
    CLEANUP(group_dominators_free) struct group_dominators dominators = {0};
    CLEANUP(sites_free) struct sites sites = {0};
    return membership_start(&membership, graph) &&
           (kind == GROUP_TYPE     ? group_by_type(&membership)
            : kind == GROUP_MODULE ? group_by_module(&membership)
            : kind == GROUP_TASK   ? group_by_task(&membership)
                                   : group_by_site(&membership, &sites)) &&
           group_dominators_find(&membership, &dominators) && add_up(&dominators, whole) &&
           (kind != GROUP_SITE || sites_add_loose_blocks(&sites, &dominators)) &&
           take_groups(&membership, groups);
}
