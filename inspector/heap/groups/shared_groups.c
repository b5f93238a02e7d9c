#include "heap/groups/shared_groups.h"

#include "heap/groups/by_module.h"
#include "heap/groups/by_task.h"
#include "heap/groups/by_type.h"
#include "heap/groups/portions.h"
#include "heap/size.h"

enum {
    SMALLEST_GROUP_SHARE = 100, /* a group explains at least 1/this of the heap */
    SMALLEST_CROWD = 16,        /* so many small holders of one class say less than their group */
};

struct explainer {
    const struct retention *retention;
    const holder_list *holders;
    holder_list with_crowds; /* the same, with each holder of a crowd marked as shared */
    group_list *chosen;
    uint64_t smallest;

    /* These are by id. */
    bool *is_shared;
    bool *is_open; /* a group of the current kind may take the node */
    bool *is_grouped;
};

static void explainer_free(struct explainer *explainer)
{
    vector_free(&explainer->with_crowds);
    free(explainer->is_shared);
    free(explainer->is_open);
}

/* Marks the holders that are small, and of a class whose many such holders are large together. */
static bool find_crowds(struct explainer *explainer)
{
    struct heap *heap = explainer->retention->graph->heap;
    uint64_t large = retention_of_objects(explainer->retention) / SMALLEST_SHARED_SHARE;
    CLEANUP(address_map_free) struct address_map tallies = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    address_t *classes = arena_alloc(&arena, explainer->holders->count + 1, sizeof *classes);
    if (!classes)
        return false;
    for (size_t i = 0; i < explainer->holders->count; i++) {
        const struct holder *holder = &explainer->holders->items[i];
        struct heap_object found;
        if (!vector_push(&explainer->with_crowds, *holder))
            return false;
        if (holder->is_shared || holder->bytes >= large)
            continue;
        if (!heap_object_by_id(heap, holder->id, &found) ||
            !tally_add(&tallies, &arena, classes[i] = class_address_of(heap->python, &found),
                       holder->bytes))
            return false;
    }
    for (size_t i = 0; i < explainer->holders->count; i++) {
        const struct tally *tally = address_map_get(&tallies, classes[i]);
        if (tally && tally->count >= SMALLEST_CROWD && (uint64_t)tally->bytes >= large)
            explainer->with_crowds.items[i].is_shared = true;
    }
    return true;
}

/* Opens what is not in a group yet, and says whether that is worth a search. */
static bool open_nodes(struct explainer *explainer, const holder_list *holders, bool *is_much)
{
    const struct retention *retention = explainer->retention;
    uint64_t bytes = 0;
    if (!retention_mark_shared(retention, holders, explainer->is_open))
        return false;
    for (object_id id = 1; id <= retention->graph->links.count; id++) {
        explainer->is_open[id] &= !explainer->is_grouped[id];
        bytes += explainer->is_open[id] ? retention_own_bytes(retention, id) : 0;
    }
    *is_much = bytes >= retention_of_objects(retention) / SMALLEST_SHARED_SHARE;
    return true;
}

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

/* Any group above a shared holder retains all its memory, and so says nothing about its parts. Any
 * other holder goes to a group as a whole or not at all, so what lies within it is no member. */
static bool respect_holders(const struct explainer *explainer, struct membership *membership)
{
    vector_for_each (holder, explainer->holders) {
        if (!holder->is_shared)
            continue;
        membership->by_id[holder->id] = NO_GROUP;
        if (!vector_push(&membership->exempt, holder->id))
            return false;
    }
    const struct dominators *tree = &explainer->retention->tree;
    for (object_id id = 1; id <= membership->graph->links.count; id++) {
        if (membership->by_id[id] && !explainer->is_shared[id] &&
            !explainer->is_shared[tree->id[dominators_above(tree, id)]])
            membership->by_id[id] = NO_GROUP;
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
            (is_chosen[membership->by_id[id]] || has_chosen[dominators->by_id[id]]))
            explainer->is_grouped[id] = true;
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
        if (!take_portions(&dominators, &portions, group) ||
            !membership_hand_over(group, explainer->chosen))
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

static bool try_kind(struct explainer *explainer, bool (*divide)(struct membership *membership),
                     const holder_list *holders)
{
    CLEANUP(membership_free) struct membership membership = {0};
    bool is_much = false;
    if (!open_nodes(explainer, holders, &is_much))
        return false;
    return !is_much ||
           (membership_start(&membership, explainer->retention->graph) && divide(&membership) &&
            (!drop_useless_members(&membership) ||
             (respect_holders(explainer, &membership) && choose_groups(explainer, &membership))));
}

bool shared_groups_find(const struct retention *retention, const holder_list *holders,
                        group_list *groups, bool **is_grouped)
{
    uint32_t count = retention->graph->links.count;
    bool has_shared = false;
    CLEANUP(explainer_free)
    struct explainer explainer = {
        .retention = retention,
        .holders = holders,
        .chosen = groups,
        .smallest = max_u64(retention_of_objects(retention) / SMALLEST_GROUP_SHARE, 1)};
    *is_grouped = NULL;
    if (!find_crowds(&explainer))
        return false;
    vector_for_each (holder, &explainer.with_crowds)
        has_shared |= holder->is_shared;
    if (!has_shared)
        return true;
    if (!(explainer.is_shared = flat_array(count, sizeof(bool))) ||
        !(explainer.is_open = flat_array(count, sizeof(bool))) ||
        !(explainer.is_grouped = *is_grouped = flat_array(count, sizeof(bool))) ||
        !retention_mark_shared(retention, holders, explainer.is_shared))
        return false;
    explainer.is_shared[NO_OBJECT] = true;

    /* The kind that says most about the cause comes first. A package says less than any holder. */
    if (!try_kind(&explainer, group_by_task, &explainer.with_crowds) ||
        !try_kind(&explainer, group_by_type, &explainer.with_crowds) ||
        !try_kind(&explainer, group_by_module, holders))
        return false;
    vector_sort(groups, compare_groups);
    return true;
}
