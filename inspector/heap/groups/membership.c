#include "heap/groups/membership.h"

#include "base/hash.h"
#include "heap/graph/operands.h"

bool membership_start(struct membership *membership, const struct graph *graph)
{
    static const struct node_group models[FIRST_GROUP] = {
        [NO_GROUP] = {.is_generic = true},
        [INFERRED_GROUP] = {.is_generic = true},
        [GARBAGE_GROUP] = {GROUP_GARBAGE, .name = "cyclic garbage", .member = "object"},
    };
    membership->graph = graph;
    for (size_t i = 0; i < FIRST_GROUP; i++) {
        if (!membership_add(membership, i, models[i]))
            return false;
    }
    vector_for_each (root, &graph->roots) {
        if (!vector_push(&membership->roots, *root))
            return false;
    }
    return operands_list(graph, &membership->roots) &&
           (membership->by_id = flat_array(graph->links.count, sizeof *membership->by_id)) &&
           (membership->by_root = flat_array(membership->roots.count, sizeof *membership->by_root));
}

void membership_free(struct membership *membership)
{
    vector_for_each (group, &membership->groups)
        group_total_free(&(*group)->retained);
    vector_free(&membership->groups);
    free(membership->by_id);
    vector_free(&membership->roots);
    free(membership->by_root);
    vector_free(&membership->exempt);
    address_map_free(&membership->by_key);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        address_map_free(&membership->known[i]);
    arena_free(&membership->arena);
}

struct node_group *membership_add(struct membership *membership, uint64_t key,
                                  struct node_group model)
{
    struct heap *heap = membership->graph->heap;
    pthread_mutex_lock(&heap->lock);
    struct node_group *group = address_map_get(&membership->by_key, key);
    model.index = (uint32_t)membership->groups.count;
    bool has_group = group || ((group = arena_copy(&membership->arena, &model, sizeof model)) &&
                               vector_push(&membership->groups, group) &&
                               address_map_put(&membership->by_key, key, group));
    return heap_unlock(heap, has_group) ? group : NULL;
}

struct node_group *membership_add_named(struct membership *membership, struct worker *worker,
                                        const struct text *name, struct node_group model)
{
    uint64_t key =
        hash_bytes(hash_string(FIRST_GROUP, model.member), text_string(name), name->length);
    model.name = text_keep(name, &worker->python->arena);
    return model.name ? membership_add(membership, key, model) : NULL;
}

void membership_count_members(struct membership *membership, object_id last)
{
    for (object_id id = 1; id <= last; id++)
        membership->groups.items[membership->by_id[id]]->count++;
}

bool membership_hand_over(struct node_group *group, group_list *groups)
{
    tally_list_merge(&group->retained.types);
    tally_list_merge(&group->retained.native);
    if (!vector_push(groups, *group))
        return false;
    group->retained = (struct group_total){0};
    return true;
}
