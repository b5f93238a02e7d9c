/*
 * A flood from the roots may not enter the path. The path's objects are then opened from the top
 * down, and the flood goes on from each. Every edge that meets a closed object is another holder's.
 */
#include "heap/holders/other_holders.h"

#include "object/frames/generator.h"
#include "object/instance.h"

enum {
    OPENED_AT_EACH_END = 1000 /* of a long path, since opening a whole linked list is slow */
};

/* In `state`, any value but these two is a closed object's distance from the path's end, plus 1. */
#define UNSEEN 0
#define FLOODED UINT32_MAX

/* A reference to an object of the path: from a holder, from a named root, or else from C. */
struct joint {
    uint32_t distance;
    object_id holder;
    const struct root *root;
};

struct flood {
    const struct shortest_paths *shortest;
    const struct graph *graph;
    id_list path; /* from its end upwards */
    uint32_t *state;
    id_list pending;
    struct address_map running_frames; /* by id */
    uint64_t count;
    struct joint nearest[MAX_OTHER_HOLDERS];
};

static void flood_free(struct flood *flood)
{
    vector_free(&flood->path);
    free(flood->state);
    vector_free(&flood->pending);
    address_map_free(&flood->running_frames);
}

/* A program has many references to each module and class, and keeps those anyway. */
static bool is_definition(const struct graph *graph, object_id id)
{
    struct heap_object found;
    return id <= graph->heap->objects->count && heap_object_by_id(graph->heap, id, &found) &&
           (found.profile->is_namespace || is_class(found.object));
}

static bool is_dict_of(const struct graph *graph, object_id id, object_id owner)
{
    struct heap_object found;
    address_t dict = 0;
    return heap_object_by_id(graph->heap, owner, &found) &&
           heap_object_dict(graph->heap->workers, &found, &dict) &&
           object_set_id(graph->heap->objects, dict) == id;
}

static bool list_path(struct flood *flood, object_id id)
{
    const object_id *holder = flood->shortest->holder;
    id_list *path = &flood->path;
    for (bool is_root = false; !is_root; is_root = holder[id] == id, id = holder[id]) {
        if (!vector_push(path, id))
            return false;
    }
    for (size_t i = 1; i < path->count; i++) {
        if (i == OPENED_AT_EACH_END && path->count > 2 * i)
            i = path->count - OPENED_AT_EACH_END;
        if (is_definition(flood->graph, path->items[i]))
            path->count =
                i - (i > 1 && is_dict_of(flood->graph, path->items[i - 1], path->items[i]));
    }
    return true;
}

static void add_joint(struct flood *flood, struct joint joint)
{
    size_t at = min_u64(flood->count++, MAX_OTHER_HOLDERS);
    for (; at && flood->nearest[at - 1].distance > joint.distance; at--) {
        if (at < MAX_OTHER_HOLDERS)
            flood->nearest[at] = flood->nearest[at - 1];
    }
    if (at < MAX_OTHER_HOLDERS)
        flood->nearest[at] = joint;
}

static inline bool is_closed(const struct flood *flood, object_id id)
{
    return flood->state[id] != UNSEEN && flood->state[id] != FLOODED;
}

static inline bool enter(struct flood *flood, object_id id)
{
    flood->state[id] = FLOODED;
    return !flood->graph->links.first[id] || vector_push(&flood->pending, id);
}

static bool spread(struct flood *flood)
{
    const struct digraph *links = &flood->graph->links;
    while (flood->pending.count) {
        object_id holder = flood->pending.items[--flood->pending.count];
        bool has_met_path = false;
        digraph_for_each_edge (at, links, holder) {
            object_id id = edge_target(links->edges[at]);
            if (flood->state[id] == UNSEEN && !enter(flood, id))
                return false;
            if (!is_closed(flood, id))
                continue;
            if (flood->shortest->holder[id] == holder && !has_met_path)
                has_met_path = true;
            else if (!address_map_get(&flood->running_frames, holder))
                add_joint(flood, (struct joint){flood->state[id] - 1, .holder = holder});
        }
    }
    return true;
}

/* The variables of a running frame are roots, so its frame object must not count as well. */
static bool note_running_frame(struct flood *flood, const struct root *root, object_id id)
{
    struct object object;
    return root->kind != ROOT_THREAD || root->is_counted ||
           !object_open(flood->graph->heap->python, root->object, &object) ||
           (object.type->kind_id != KIND_FRAME && !is_generator(object)) ||
           address_map_put(&flood->running_frames, id, flood);
}

static bool start_at_roots(struct flood *flood)
{
    const struct graph *graph = flood->graph;
    vector_for_each (root, &graph->roots) {
        object_id id = object_set_id(graph->heap->objects, root->object);
        if (!note_running_frame(flood, root, id) ||
            (flood->state[id] == UNSEEN && !enter(flood, id)))
            return false;
        if (is_closed(flood, id) && root->kind != ROOT_MODULE &&
            root != address_map_get(&flood->shortest->named_roots, id))
            add_joint(flood, (struct joint){flood->state[id] - 1, .root = root});
    }
    for (object_id id = 1; id <= graph->links.count; id++) {
        if (graph->surplus[id] <= 0)
            continue;
        bool starts_path = flood->shortest->holder[id] == id &&
                           !address_map_get(&flood->shortest->named_roots, id);
        if (is_closed(flood, id) && !starts_path)
            add_joint(flood, (struct joint){.distance = flood->state[id] - 1});
        if (flood->state[id] == UNSEEN && !enter(flood, id))
            return false;
    }
    return spread(flood);
}

static bool find_joints(struct flood *flood)
{
    if (!(flood->state = flat_array(flood->graph->links.count, sizeof *flood->state)))
        return false;
    flood->state[NO_OBJECT] = FLOODED;
    for (uint32_t i = 0; i < flood->path.count; i++)
        flood->state[flood->path.items[i]] = i + 1;
    if (!start_at_roots(flood))
        return false;
    for (size_t i = flood->path.count; --i;) {
        if (!enter(flood, flood->path.items[i]) || !spread(flood))
            return false;
    }
    return true;
}

/* Most paths have no other holders, which the reference counts show without a flood. */
static bool has_sole_holders(const struct flood *flood)
{
    struct heap *heap = flood->graph->heap;
    vector_for_each (id, &flood->path) {
        struct heap_object found;
        if (*id > heap->objects->count || !heap_object_by_id(heap, *id, &found) ||
            heap_refcount(heap->python, &found).count != 1)
            return false;
    }
    return true;
}

static bool name_joint(const struct flood *flood, const struct joint *joint,
                       const struct shortest_paths *around, struct other_holder *other)
{
    const struct graph *graph = flood->graph;
    object_id id = flood->path.items[joint->distance];
    if (joint->distance && !route_make(flood->shortest, id, &other->held))
        return false;
    if (!joint->holder)
        return route_make_root(
            graph,
            joint->root ? *joint->root
                        : shortest_paths_root(&(struct shortest_paths){.graph = graph}, id),
            id, &other->route);

    /* A holder may have several references to the object, each of which is named once. */
    unsigned skipped = flood->shortest->holder[id] == joint->holder;
    for (const struct joint *earlier = flood->nearest; earlier < joint; earlier++)
        skipped += earlier->holder == joint->holder && earlier->distance == joint->distance;
    return route_make_through(around, joint->holder, id, skipped, &other->route);
}

/* Names the joints from `first` on that meet the path at the same object. */
static bool name_joints(const struct flood *flood, struct other_holders *others)
{
    const struct joint *first = &flood->nearest[others->named.count];
    const struct joint *last = &flood->nearest[min_u64(flood->count, MAX_OTHER_HOLDERS)];
    const struct joint *end = first;
    CLEANUP(vector_free) id_list holders = {0};
    CLEANUP(shortest_paths_free)
    struct shortest_paths around = {.dead_end = flood->path.items[first->distance]};
    for (; end < last && end->distance == first->distance; end++) {
        if (end->holder && !vector_push(&holders, end->holder))
            return false;
    }
    if (!shortest_paths_find(flood->graph, &holders, &around))
        return false;
    for (const struct joint *joint = first; joint < end; joint++) {
        if (!vector_push(&others->named, (struct other_holder){0}) ||
            !name_joint(flood, joint, &around, &others->named.items[others->named.count - 1]))
            return false;
    }
    return true;
}

bool other_holders_find(const struct shortest_paths *shortest, object_id id,
                        struct other_holders *others)
{
    CLEANUP(flood_free) struct flood flood = {.shortest = shortest, .graph = shortest->graph};
    if (!list_path(&flood, id))
        return false;
    if (flood.path.count <= OPENED_AT_EACH_END && has_sole_holders(&flood))
        return true;
    if (!find_joints(&flood))
        return false;
    others->count = flood.count;
    while (others->named.count < min_u64(flood.count, MAX_OTHER_HOLDERS)) {
        if (!name_joints(&flood, others))
            return false;
    }
    return true;
}

void other_holders_free(struct other_holders *others)
{
    vector_for_each (other, &others->named) {
        route_free(&other->route);
        route_free(&other->held);
    }
    vector_free(&others->named);
}
