#include "heap/groups/by_type.h"

#include "heap/size.h"

bool is_generic_type(const struct type *type)
{
    switch (type->kind_id) {
    case KIND_TYPE:
    case KIND_CLASSIC_CLASS:
    case KIND_MODULE:
        return true;
    case KIND_CLASSIC_INSTANCE:
    case KIND_PLAIN:
    case KIND_NDARRAY:
    case KIND_EXCEPTION:
    case KIND_TRACEBACK:
    case KIND_GENERATOR:
    case KIND_COROUTINE:
    case KIND_ASYNC_GENERATOR:
    case KIND_FUTURE:
    case KIND_TASK:
        return false;
    default:
        return type == type->kind_type || !(type->flags & TYPE_FLAG_HEAP);
    }
}

static struct node_group *add_class(struct membership *membership, struct worker *worker,
                                    address_t class)
{
    const struct type *type = type_at(worker->python, class);
    return membership_add(membership, class,
                          (struct node_group){
                              .kind = GROUP_TYPE,
                              .name = tally_name(worker->python, &(struct tally){.class = class}),
                              .member = "instance",
                              .is_generic = type && is_generic_type(type),
                          });
}

static bool place_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct membership *membership = context;
    const struct node_group *group =
        membership_find(membership, worker, class_address_of(worker->python, found), add_class);
    if (group)
        membership->by_id[found->id] = group->index;
    return group != NULL;
}

/* The index of a name is no class's address, so the two do not meet as keys. */
static struct node_group *add_native_name(struct membership *membership, struct worker *worker,
                                          address_t index)
{
    (void)worker;
    return membership_add(
        membership, FIRST_GROUP + index,
        (struct node_group){.kind = GROUP_TYPE,
                            .name = membership->graph->native->names.items[index].text,
                            .member = "block",
                            .is_generic = true});
}

static bool place_blocks(struct membership *membership)
{
    const struct native *native = membership->graph->native;
    vector_for_each (block, &native->blocks) {
        const struct node_group *group = membership_find(membership, native->heap->workers,
                                                         native_name_index(block), add_native_name);
        if (!group)
            return false;
        membership->by_id[native_id(native, block)] = group->index;
    }
    return true;
}

bool group_by_type(struct membership *membership)
{
    if (!heap_visit_all(membership->graph->heap, "grouping objects", place_object, membership) ||
        !place_blocks(membership))
        return false;
    membership_count_members(membership, membership->graph->links.count);
    return true;
}
