#include "heap/groups/shared_groups.h"

#include "heap/groups/by_module.h"
#include "heap/groups/by_task.h"
#include "heap/groups/by_type.h"
#include "heap/groups/portions.h"

enum {
    SMALLEST_GROUP_SHARE = 100 /* a group explains at least 1/this of the heap */
};

struct explainer {
    group_list *chosen;
    bool *is_open; /* by id: no holder or group has the node yet */
    bool *is_grouped;
    uint64_t open_bytes;
    uint64_t smallest;
};

/* One instance or task is no group. A package is, whatever the number of its modules. */
static bool can_explain(const struct node_group *group)
{
    return !group->is_generic && (group->count > 1 || group->kind == GROUP_MODULE);
}

/* Leaves only the members that explain something, and returns whether there are any. */
static bool drop_useless_members(struct membership *membership)
{
    struct node_group **groups = membership->groups.items;
    bool has_any = false;
    for (size_t i = FIRST_GROUP; i < membership->groups.count; i++)
        has_any |= can_explain(groups[i]);
    for (object_id id = 1; has_any && id <= membership->graph->links.count; id++) {
        if (!can_explain(groups[membership->by_id[id]]))
            membership->by_id[id] = NO_GROUP;
    }
    for (size_t i = 0; i < membership->roots.count; i++) {
        if (!can_explain(groups[membership->by_root[i]]))
            membership->by_root[i] = NO_GROUP;
    }
    return has_any;
}

/* Any group above a shared holder retains all its memory, and so says nothing about its parts. */
static bool exempt_shared_holders(const holder_list *holders, struct membership *membership)
{
    vector_for_each (holder, holders) {
        if (!holder->is_shared)
            continue;
        membership->by_id[holder->id] = NO_GROUP;
        if (!vector_push(&membership->exempt, holder->id))
            return false;
    }
    return true;
}

/* Returns the group that retains the most of the portions, if that is enough. Garbage goes first,
 * because it is garbage whatever its classes are. */
static struct node_group *find_largest(const struct explainer *explainer,
                                       const struct group_dominators *dominators,
                                       const portion_list *portions, uint64_t *sums)
{
    const struct membership *membership = dominators->membership;
    struct node_group *largest = membership->groups.items[GARBAGE_GROUP];
    memset(sums, 0, membership->groups.count * sizeof *sums);
    vector_for_each (portion, portions) {
        uint32_t indices[MAX_SET_SIZE + 1];
        for (size_t i = portion_groups(dominators, portion, indices); i--;)
            sums[indices[i]] += (uint64_t)portion->tally.bytes;
    }
    for (size_t i = FIRST_GROUP;
         sums[GARBAGE_GROUP] < explainer->smallest && i < membership->groups.count; i++) {
        struct node_group *group = membership->groups.items[i];
        if (sums[i] > sums[largest->index] ||
            (sums[i] == sums[largest->index] && strcmp(group->name, largest->name) < 0))
            largest = group;
    }
    return sums[largest->index] >= explainer->smallest ? largest : NULL;
}

/* Moves the portions that the group retains into its total. */
static bool take_portions(const struct group_dominators *dominators, portion_list *portions,
                          struct node_group *group)
{
    size_t kept = 0;
    uint64_t members = 0;
    vector_for_each (portion, portions) {
        bool is_member = portion->group == group->index;
        members += is_member ? (uint64_t)portion->tally.count : 0;
        if (!is_member && !group_set_has(&dominators->sets, portion->set, group->index))
            portions->items[kept++] = *portion;
        else if (!portion_add_to(dominators, portion, &group->retained))
            return false;
    }
    portions->count = kept;
    if (group->kind == GROUP_TYPE && members)
        group->count = members;
    else if (group->kind == GROUP_GARBAGE)
        group->count = group->retained.objects;
    return true;
}

/* Marks the open nodes that a chosen group retains. */
static bool close_nodes(struct explainer *explainer, const struct group_dominators *dominators,
                        const bool *is_chosen)
{
    const struct group_sets *sets = &dominators->sets;
    const struct membership *membership = dominators->membership;
    CLEANUP(free_pointer) bool *has_chosen = flat_array(sets->links.count, sizeof *has_chosen);
    if (!has_chosen)
        return false;
    for (group_set set = EMPTY_SET + 1; set < sets->links.count; set++)
        has_chosen[set] =
            is_chosen[sets->links.items[set].group] || has_chosen[sets->links.items[set].rest];
    for (object_id id = 1; id <= membership->graph->links.count; id++) {
        if (explainer->is_open[id] &&
            (is_chosen[membership->by_id[id]] || has_chosen[dominators->by_id[id]])) {
            explainer->is_open[id] = false;
            explainer->is_grouped[id] = true;
        }
    }
    return true;
}

static bool choose_groups(struct explainer *explainer, const struct membership *membership)
{
    CLEANUP(group_dominators_free) struct group_dominators dominators = {0};
    CLEANUP(vector_free) portion_list portions = {0};
    CLEANUP(free_pointer) uint64_t *sums = flat_array(membership->groups.count, sizeof *sums);
    CLEANUP(free_pointer) bool *is_chosen = flat_array(membership->groups.count, sizeof *is_chosen);
    if (!sums || !is_chosen || !group_dominators_find(membership, &dominators) ||
        !portions_list(&dominators, explainer->is_open, &portions))
        return false;
    for (struct node_group *group;
         (group = find_largest(explainer, &dominators, &portions, sums));) {
        if (!take_portions(&dominators, &portions, group))
            return false;
        explainer->open_bytes -= min_u64(group->retained.bytes, explainer->open_bytes);
        if (!membership_hand_over(group, explainer->chosen))
            return false;
        is_chosen[group->index] = true;
    }
    return close_nodes(explainer, &dominators, is_chosen);
}

static int compare_groups(const void *left, const void *right)
{
    const struct node_group *first = left;
    const struct node_group *second = right;
    int order = compare_u64(second->retained.bytes, first->retained.bytes);
    return order ? order : strcmp(first->name, second->name);
}

bool shared_groups_find(const struct retention *retention, const holder_list *holders,
                        group_list *groups, bool **is_grouped)
{
    /* The kind that says most about the cause comes first. */
    static bool (*const kinds[])(struct membership *) = {group_by_task, group_by_type,
                                                         group_by_module};
    const struct graph *graph = retention->graph;
    uint64_t whole = retention_of_objects(retention);
    struct explainer explainer = {groups, .smallest = max_u64(whole / SMALLEST_GROUP_SHARE, 1)};
    vector_for_each (holder, holders)
        explainer.open_bytes += holder->is_shared ? holder->bytes : 0;
    *is_grouped = NULL;
    if (!explainer.open_bytes)
        return true;

    CLEANUP(free_pointer) bool *is_open = explainer.is_open = flat_array(graph->links.count, 1);
    if (!is_open || !(*is_grouped = explainer.is_grouped = flat_array(graph->links.count, 1)) ||
        !retention_mark_shared(retention, holders, is_open))
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds) && explainer.open_bytes >= whole / SMALLEST_SHARED_SHARE;
         i++) {
        CLEANUP(membership_free) struct membership membership = {0};
        if (!membership_start(&membership, graph) || !kinds[i](&membership) ||
            !exempt_shared_holders(holders, &membership) ||
            (drop_useless_members(&membership) && !choose_groups(&explainer, &membership)))
            return false;
    }
    vector_sort(groups, compare_groups);
    return true;
}
