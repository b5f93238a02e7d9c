#include "heap/growth.h"

#include "heap/holders/holders.h"
#include "heap/holders/labels.h"
#include "heap/holders/path_groups.h"
#include "heap/instances.h"
#include "heap/native/tally.h"
#include "runtime/locals.h"
#include "runtime/modules.h"

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct change *)left)->name, ((const struct change *)right)->name);
}

static int compare_growth(const void *left, const void *right)
{
    const struct change *first = left;
    const struct change *second = right;
    return first->bytes == second->bytes ? compare_names(left, right)
                                         : (first->bytes < second->bytes ? 1 : -1);
}

/* Adds up the changes of each name, and sorts them by growth. */
static void merge_changes(change_list *changes)
{
    struct change *items = changes->items;
    size_t kept = 0;
    vector_sort(changes, compare_names);
    for (size_t i = 0; i < changes->count;) {
        struct change sum = {.name = items[i].name};
        for (; i < changes->count && strcmp(items[i].name, sum.name) == 0; i++) {
            sum.count += items[i].count;
            sum.bytes += items[i].bytes;
            sum.new_count += items[i].new_count;
            sum.new_bytes += items[i].new_bytes;
            sum.is_inferred |= items[i].is_inferred;
            sum.inferred_bytes += items[i].inferred_bytes;
            sum.native_bytes += items[i].native_bytes;
        }
        if (sum.count || sum.bytes)
            items[kept++] = sum;
    }
    changes->count = kept;
    vector_sort(changes, compare_growth);
}

bool growth_by_type(struct heap *old, struct heap *new, change_list *changes)
{
    vector_for_each (tally, &old->census) {
        if (!vector_push(changes, (struct change){.name = tally_name(old->python, tally),
                                                  .count = -tally->count,
                                                  .bytes = -tally->bytes}))
            return false;
    }
    vector_for_each (tally, &new->census) {
        if (!vector_push(changes,
                         (struct change){tally_name(new->python, tally), tally->count, tally->bytes,
                                         tally->count, .new_bytes = tally->bytes}))
            return false;
    }
    merge_changes(changes);
    return true;
}

static bool add_native_names(const struct native *native, bool is_new, change_list *changes)
{
    CLEANUP(vector_free) tally_list tallies = {0};
    if (!native_tally_all(native, NATIVE_BY_NAME, &tallies))
        return false;
    vector_for_each (tally, &tallies) {
        struct change change = {native_tally_name(native, tally)->text,
                                is_new ? tally->count : -tally->count,
                                is_new ? tally->bytes : -tally->bytes, is_new ? tally->count : 0,
                                .new_bytes = is_new ? tally->bytes : 0};
        if (!vector_push(changes, change))
            return false;
    }
    return true;
}

bool growth_by_native_name(const struct native *old, const struct native *new, change_list *changes)
{
    if (!add_native_names(old, false, changes) || !add_native_names(new, true, changes))
        return false;
    merge_changes(changes);
    return true;
}

/* The largest holders of the old or the new heap. */
struct side {
    const struct retention *retention;
    holder_list holders;
    change_list named; /* the holders, with their sizes in `new_bytes` */
};

static void side_free(struct side *side)
{
    holder_list_free(&side->holders);
    vector_free(&side->named);
}

static bool name_holders(struct side *side)
{
    struct heap *heap = side->retention->graph->heap;
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    if (!holders_choose(side->retention, &side->holders) ||
        !retention_measure_inferred(side->retention, &side->holders) ||
        !holders_find_paths(side->retention, &side->holders, &shortest))
        return false;
    vector_for_each (holder, &side->holders) {
        CLEANUP(route_free) struct route route = {0};
        SCOPED_TEXT(name);
        if (holder->is_shared)
            continue;
        if (!route_make(&shortest, holder->id, &route))
            return false;
        route_append_expression(&route, &name);
        struct change named = {text_keep(&name, &heap->python->arena),
                               .new_bytes = (int64_t)holder->bytes,
                               object_set_address(heap->objects, holder->id),
                               route.is_inferred,
                               (int64_t)holder->inferred_bytes,
                               (int64_t)holder->native_bytes};
        if (!named.name || !vector_push(&side->named, named))
            return false;
    }
    return true;
}

static bool have_one_type(struct python *python, struct python *other, address_t address)
{
    struct object here;
    struct object there;
    return object_open(python, address, &here) && object_open(other, address, &there) &&
           here.type->address == there.type->address;
}

/* Finds the object of `side` that matches the other's holder, by expression or else by address. */
static object_id find_counterpart(const struct side *side, const struct side *other,
                                  const struct change *named)
{
    struct heap *heap = side->retention->graph->heap;
    struct path_end end;
    vector_for_each (same, &side->named) {
        if (strcmp(same->name, named->name) == 0)
            return object_set_id(heap->objects, same->object);
    }
    if (named->name[0] == LOCAL_PATH_MARK
            ? locals_follow_marked_path(heap->python, (struct instance_finder){0}, named->name,
                                        &end)
            : modules_follow_path(heap->python, named->name, &end))
        return object_set_id(heap->objects, end.value.object);
    return have_one_type(heap->python, other->retention->graph->heap->python, named->object)
               ? object_set_id(heap->objects, named->object)
               : NO_OBJECT;
}

/* Returns whether one of the old objects whose change has been counted includes this one. */
static bool is_counted(const struct retention *old, const id_list *counted, object_id id)
{
    vector_for_each (above, counted) {
        if (dominators_covers(&old->tree, *above, id))
            return true;
    }
    return false;
}

static bool compare_sides(const struct side *old, const struct side *new, change_list *changes)
{
    CLEANUP(vector_free) id_list matched = {0};
    vector_for_each (named, &new->named) {
        object_id id = find_counterpart(old, new, named);
        struct change change = *named;
        change.bytes = named->new_bytes - (id ? (int64_t)retention_of(old->retention, id) : 0);
        if (!vector_push(changes, change) || (id && !vector_push(&matched, id)))
            return false;
    }
    /* Reports an unmatched old holder only if it shrank: any growth belongs to a new holder. */
    vector_for_each (named, &old->named) {
        if (is_counted(old->retention, &matched,
                       object_set_id(old->retention->graph->heap->objects, named->object)))
            continue;
        object_id id = find_counterpart(new, old, named);
        int64_t after = id ? (int64_t)retention_of(new->retention, id) : 0;
        struct change change = {.name = named->name,
                                .bytes = after - named->new_bytes,
                                .new_bytes = after,
                                .is_inferred = named->is_inferred};
        if (change.bytes < 0 && !vector_push(changes, change))
            return false;
    }
    return true;
}

bool growth_by_holder(const struct retention *old, const struct retention *new,
                      change_list *changes)
{
    CLEANUP(side_free) struct side before = {.retention = old};
    CLEANUP(side_free) struct side after = {.retention = new};
    if (!name_holders(&before) || !name_holders(&after) || !compare_sides(&before, &after, changes))
        return false;
    merge_changes(changes);
    return true;
}

static bool list_instances(struct heap *heap, const char *type, id_list *instances)
{
    CLEANUP(address_map_free) struct address_map classes = {0};
    vector_for_each (tally, &heap->census) {
        if (strcmp(tally_name(heap->python, tally), type) == 0 &&
            !address_map_put(&classes, tally->class, heap))
            return false;
    }
    return instances_list(heap, &classes, instances);
}

/* Adds a change for each common path to the instances, as if they were all new or all gone. */
static bool add_paths(const struct graph *graph, const id_list *instances,
                      const struct change *type, bool is_new, change_list *changes)
{
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    CLEANUP(path_groups_free) struct path_groups groups = {0};
    if (!shortest_paths_find(graph, instances, &shortest) ||
        !path_groups_make(&shortest, instances, &groups))
        return false;
    vector_for_each (group, &groups.all) {
        const struct route *route = &group->route;
        struct change change = {.name = label_roots(route->root.kind),
                                .count = is_new ? group->count : -(int64_t)group->count,
                                .new_count = is_new ? group->count : 0,
                                .is_inferred = route->is_inferred};
        if (route->root.name)
            change.name = text_keep(&group->pattern, &graph->heap->python->arena);
        change.bytes = change.count * (type->new_bytes / type->new_count);
        if (!change.name || !vector_push(changes, change))
            return false;
    }
    return true;
}

static bool add_shared_paths(const struct retention *retention, const struct change *type,
                             bool is_new, change_list *changes)
{
    CLEANUP(holder_list_free) holder_list holders = {0};
    CLEANUP(vector_free) id_list instances = {0};
    return holders_choose(retention, &holders) &&
           list_instances(retention->graph->heap, type->name, &instances) &&
           retention_keep_shared(retention, &holders, &instances) &&
           add_paths(retention->graph, &instances, type, is_new, changes);
}

bool growth_by_path(const struct retention *old, const struct retention *new,
                    const struct change *type, change_list *changes)
{
    if (!add_shared_paths(old, type, false, changes) || !add_shared_paths(new, type, true, changes))
        return false;
    merge_changes(changes);
    while (changes->count && changes->items[changes->count - 1].count < 0)
        changes->count--;
    return true;
}
