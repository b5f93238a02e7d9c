#include "heap/growth.h"

#include "heap/holders/holders.h"
#include "heap/holders/route.h"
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

/* Adds up those of one name. */
static void settle(change_list *changes)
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
        if (!vector_push(changes, (struct change){tally_name(old->python, tally), -tally->count,
                                                  -tally->bytes, 0, 0}))
            return false;
    }
    vector_for_each (tally, &new->census) {
        if (!vector_push(changes, (struct change){tally_name(new->python, tally), tally->count,
                                                  tally->bytes, tally->count, tally->bytes}))
            return false;
    }
    settle(changes);
    return true;
}

struct named {
    const char *expression;
    address_t object;
    uint64_t bytes;
};

/* One heap's largest holders. */
struct side {
    const struct retention *retention;
    holder_list holders;
    VECTOR(struct named) named;
};

static void side_free(struct side *side)
{
    holder_list_free(&side->holders);
    vector_free(&side->named);
}

static bool name_holders(struct side *side)
{
    struct heap *heap = side->retention->graph->heap;
    CLEANUP(trails_free) struct trails trails = {0};
    if (!holders_choose(side->retention, &side->holders) ||
        !holders_find_trails(side->retention, &side->holders, &trails))
        return false;
    vector_for_each (holder, &side->holders) {
        CLEANUP(route_free) struct route route = {0};
        SCOPED_TEXT(name);
        if (holder->is_shared)
            continue;
        if (!route_make(&trails, holder->id, &route))
            return false;
        route_append_expression(&route, &name);
        struct named named = {text_keep(&name, &heap->python->arena),
                              object_set_address(heap->objects, holder->id), holder->bytes};
        if (!named.expression || !vector_push(&side->named, named))
            return false;
    }
    return true;
}

static const struct named *find_named(const struct side *side, const char *expression)
{
    vector_for_each (named, &side->named) {
        if (strcmp(named->expression, expression) == 0)
            return named;
    }
    return NULL;
}

static bool have_one_type(struct python *python, struct python *other, address_t address)
{
    struct object here;
    struct object there;
    return object_open(python, address, &here) && object_open(other, address, &there) &&
           here.type->address == there.type->address;
}

/* What stands in `side` for the other's holder: by its expression, or else by its address. */
static object_id find_counterpart(const struct side *side, const struct side *other,
                                  const struct named *named)
{
    struct heap *heap = side->retention->graph->heap;
    const struct named *same = find_named(side, named->expression);
    struct path_end end;
    if (same)
        return object_set_id(heap->objects, same->object);
    if (named->expression[0] == LOCAL_PATH_MARK
            ? locals_follow_marked_path(heap->python, named->expression, &end)
            : modules_follow_path(heap->python, named->expression, &end))
        return object_set_id(heap->objects, end.value.object);
    return have_one_type(heap->python, other->retention->graph->heap->python, named->object)
               ? object_set_id(heap->objects, named->object)
               : NO_OBJECT;
}

static bool compare_sides(const struct side *old, const struct side *new, change_list *changes)
{
    CLEANUP(address_map_free) struct address_map matched = {0};
    vector_for_each (named, &new->named) {
        object_id id = find_counterpart(old, new, named);
        int64_t before = id ? (int64_t)retention_of(old->retention, id) : 0;
        struct change change = {.name = named->expression,
                                .bytes = (int64_t)named->bytes - before,
                                .new_bytes = (int64_t)named->bytes};
        if (!vector_push(changes, change) || !address_map_put(&matched, id, changes))
            return false;
    }
    /* Of the old ones only those that shrank are news: growth has been put down to a new one. */
    vector_for_each (named, &old->named) {
        if (address_map_get(&matched,
                            object_set_id(old->retention->graph->heap->objects, named->object)))
            continue;
        object_id id = find_counterpart(new, old, named);
        int64_t after = id ? (int64_t)retention_of(new->retention, id) : 0;
        struct change change = {
            .name = named->expression, .bytes = after - (int64_t)named->bytes, .new_bytes = after};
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
    settle(changes);
    return true;
}
