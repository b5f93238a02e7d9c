#include "heap/holders/merged_paths.h"

#include "base/hash.h"
#include "heap/graph/graph_walk.h"

enum {
    LONGEST_LOOP = 8,   /* steps after which a repeat is still noticed */
    LONGEST_PLAIN = 12, /* steps after which nested containers count as repeats too */
    DEEPEST = 200,
    FOCUSED_STEPS = 8,
    REPORT_EVERY = 1 << 18,
};

#define ON_A_PATH UINT32_MAX /* in `by_id`, until the object's path is merged */

struct merger {
    const struct shortest_paths *shortest;
    struct merged_paths *merged_paths;
    struct address_map successors; /* from a hash of a path and a step to the next path's index */
    struct arena arena;
    struct heap_object holder;
};

/* The kind of a step decides how soon a repeat of it counts as a loop. */
enum step_kind {
    STEP_NAMED,    /* an attribute of an instance: the structure is recursive */
    STEP_BUILT_IN, /* such as `__closure__`, which may lie between any two things */
    STEP_ITEM,
};

/* Whether the steps from `earlier` to `parent` are the same as those that led to `earlier`. */
static bool repeats_whole_turn(const struct merged_path *all, uint32_t earlier, uint32_t parent)
{
    for (uint32_t before = all[earlier].parent; parent != earlier; before = all[before].parent) {
        if (!before || all[before].label != all[parent].label)
            return false;
        parent = all[parent].parent;
    }
    return true;
}

/* Returns the merged path a few steps back that ends with a step of this label, or 0. */
static uint32_t find_loop(const struct merged_path *all, const struct merged_path *step,
                          enum step_kind kind)
{
    uint32_t index = step->parent;
    if (step->depth > DEEPEST)
        return index;
    if (kind == STEP_ITEM && step->depth <= LONGEST_PLAIN)
        return 0;
    for (unsigned i = 0; index && i < LONGEST_LOOP; i++, index = all[index].parent) {
        if (all[index].label == step->label &&
            (kind == STEP_NAMED || repeats_whole_turn(all, index, step->parent)))
            return index;
    }
    return 0;
}

/* Steps that have the same text share a merged path, whatever the types of their holders are. */
static bool merge_step(struct merger *merger, object_id id, struct merged_path step,
                       uint64_t step_hash, enum step_kind kind)
{
    struct merged_paths *merged_paths = merger->merged_paths;
    uint64_t key = hash_mix(step_hash, step.parent);
    uint32_t *index = address_map_get(&merger->successors, key);
    if (!index) {
        index = arena_alloc(&merger->arena, 1, sizeof *index);
        if (!index || !address_map_put(&merger->successors, key, index))
            return false;
        step.depth = merged_paths->all.items[step.parent].depth + 1;
        *index = find_loop(merged_paths->all.items, &step, kind);
        merged_paths->all.items[*index].repeats = true;
        if (!*index) {
            *index = (uint32_t)merged_paths->all.count;
            if (!vector_push(&merged_paths->all, step))
                return false;
        }
    }
    merged_paths->all.items[*index].varies |= merged_paths->all.items[*index].item != step.item;
    merged_paths->by_id[id] = *index;
    if (merged_paths->items)
        merged_paths->items[id] = step.item;
    return true;
}

/* A run of steps from block to block is one step, as it is in a route. */
static bool merge_native_edge(void *context, const struct heap_object *holder,
                              const struct reference *reference, object_id id)
{
    struct merger *merger = context;
    const struct graph *graph = merger->shortest->graph;
    struct merged_paths *merged_paths = merger->merged_paths;
    uint32_t parent = merged_paths->by_id[holder->id];
    if (merged_paths->by_id[id] != ON_A_PATH || merger->shortest->holder[id] != holder->id)
        return true;
    if (graph_is_block(graph, holder->id) && graph_is_block(graph, id)) {
        merged_paths->by_id[id] = parent;
        return true;
    }
    uint64_t name = holder->profile ? reference->location - holder->object.address : 0;
    struct merged_path step = {
        .parent = parent,
        .label = hash_mix(name, holder->profile ? holder->object.type->address : 0),
        .root = merged_paths->all.items[parent].root};
    return merge_step(merger, id, step, hash_mix(name, reference->kind), STEP_ITEM);
}

static bool merge_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    struct merger *merger = visitor->context;
    struct merged_paths *merged_paths = merger->merged_paths;
    const struct child *child = reference->child;
    object_id id = object_set_id(visitor->worker->heap->objects, reference->target);
    if (merged_paths->by_id[id] != ON_A_PATH || merger->shortest->holder[id] != merger->holder.id)
        return true;

    struct merged_path step = {
        .parent = merged_paths->by_id[merger->holder.id],
        .root = merged_paths->all.items[merged_paths->by_id[merger->holder.id]].root,
        .is_namespace = reference_is_namespace(reference)};
    bool in_namespace = merged_paths->all.items[step.parent].is_namespace;
    bool is_item = true;
    uint64_t name = reference->kind;
    if (reference->kind == REFERENCE_INFERRED) {
        is_item = false;
        name = reference->location - merger->holder.object.address;
    } else if (reference->kind == REFERENCE_CHILD) {
        is_item = child->via == VIA_INDEX || child->via == VIA_ELEMENT ||
                  (child->via == VIA_KEY && !in_namespace);
        /* Each class has its own copy of the name of a slot. */
        name = is_item       ? VIA_LOCAL + (uint64_t)child->via
               : child->name ? hash_string(0, child->name)
                             : child->key;
        step.item = !is_item ? 0 : child->via == VIA_KEY ? child->key : child->index;
    } else if (reference->kind == REFERENCE_KEY) {
        step.item = reference->target;
    }
    const struct type *type = merger->holder.object.type;
    /* Instances of any class have a __dict__, so only what comes after it can tell a repeat. */
    step.label = hash_mix(hash_mix(name, type->address),
                          in_namespace ? merged_paths->all.items[step.parent].label : 0);
    uint64_t step_hash = hash_mix(name, reference->kind);
    if (is_item || step.is_namespace)
        return merge_step(merger, id, step, step_hash, STEP_ITEM);
    bool is_built_in = type == type->kind_type && !in_namespace;
    return merge_step(merger, id, step, step_hash, is_built_in ? STEP_BUILT_IN : STEP_NAMED);
}

static bool merge_holder(struct merger *merger, object_id id, bool holds_more)
{
    const struct shortest_paths *shortest = merger->shortest;
    struct heap *heap = shortest->graph->heap;
    bool is_root = shortest->holder[id] == id;
    if (holds_more && !graph_open_node(shortest->graph, id, &merger->holder))
        return false;
    if (is_root) {
        struct root root = shortest_paths_root(shortest, id);
        uint64_t label = hash_mix(root.pattern ? hash_string(0, root.pattern)
                                  : root.name  ? root.object
                                               : 0,
                                  root.kind);
        struct merged_path start = {.label = label, .item = id, .root = root.kind};
        if (!merge_step(merger, id, start, label, STEP_ITEM))
            return false;
    }
    if (!holds_more || merger->merged_paths->by_id[id] == ON_A_PATH)
        return true;
    return (graph_is_block(shortest->graph, id) ||
            references_visit(
                &merger->holder,
                &(struct reference_visitor){merge_reference, heap->workers, merger, false})) &&
           graph_walk_native_edges(shortest->graph, &merger->holder, merge_native_edge, merger);
}

static bool merge(struct merger *merger, const id_list *wanted)
{
    const struct shortest_paths *shortest = merger->shortest;
    uint32_t *by_id = merger->merged_paths->by_id;
    const struct progress *progress = target_progress(shortest->graph->heap->python->target);
    CLEANUP(free_pointer) bool *holds_more = flat_array(shortest->graph->links.count, sizeof(bool));
    if (!holds_more)
        return false;
    vector_for_each (end, wanted) {
        for (object_id id = *end; !by_id[id]; id = shortest->holder[id]) {
            by_id[id] = ON_A_PATH;
            holds_more[shortest->holder[id]] |= shortest->holder[id] != id;
        }
    }
    for (uint32_t i = 0; i < shortest->reached; i++) {
        object_id id = shortest->order[i];
        if ((by_id[id] && !merge_holder(merger, id, holds_more[id])) ||
            (i % REPORT_EVERY == 0 &&
             !progress_report(progress, "merging paths", i, shortest->reached)))
            return false;
    }
    return true;
}

static int compare_counts(const void *left, const void *right)
{
    const struct merged_path *first = left;
    const struct merged_path *second = right;
    if (first->count != second->count)
        return first->count < second->count ? 1 : -1;
    return compare_u64(first->example, second->example);
}

/* The example is the one nearest to its root, because its route has the fewest repeats. */
static bool count_ends(const struct shortest_paths *shortest, const id_list *wanted,
                       struct merged_paths *merged_paths)
{
    CLEANUP(free_pointer) bool *is_wanted = flat_array(shortest->graph->links.count, sizeof(bool));
    if (!is_wanted)
        return false;
    vector_for_each (id, wanted)
        is_wanted[*id] = merged_paths->by_id[*id] != ON_A_PATH;
    for (uint32_t i = 0; i < shortest->reached; i++) {
        object_id id = shortest->order[i];
        if (is_wanted[id] && !merged_paths->all.items[merged_paths->by_id[id]].count++)
            merged_paths->all.items[merged_paths->by_id[id]].example = id;
    }
    vector_for_each (merged, &merged_paths->all) {
        if (merged->count && !vector_push(&merged_paths->with_count, *merged))
            return false;
    }
    vector_sort(&merged_paths->with_count, compare_counts);
    return true;
}

bool merged_paths_make(const struct shortest_paths *shortest, const id_list *wanted,
                       struct merged_paths *merged_paths)
{
    struct merger merger = {.shortest = shortest, .merged_paths = merged_paths};
    merged_paths->by_id = flat_array(shortest->graph->links.count, sizeof *merged_paths->by_id);
    bool merged = merged_paths->by_id && vector_push(&merged_paths->all, (struct merged_path){0}) &&
                  merge(&merger, wanted) && count_ends(shortest, wanted, merged_paths);
    address_map_free(&merger.successors);
    arena_free(&merger.arena);
    return merged;
}

void merged_paths_free(struct merged_paths *merged_paths)
{
    vector_free(&merged_paths->all);
    vector_free(&merged_paths->with_count);
    free(merged_paths->by_id);
    free(merged_paths->items);
}

void merged_paths_focus(struct merged_paths *merged_paths, const struct shortest_paths *shortest,
                        id_list *objects)
{
    vector_for_each (merged, &merged_paths->all)
        merged->agrees = false;
    for (unsigned step = 0; step < FOCUSED_STEPS; step++) {
        object_id first = objects->items[0];
        struct merged_path *merged = &merged_paths->all.items[merged_paths->by_id[first]];
        merged->agrees = true;
        vector_for_each (id, objects) {
            merged->agrees &= merged_paths->items[*id] == merged_paths->items[first];
            *id = shortest->holder[*id];
        }
        if (merged->repeats) {
            merged->agrees = false;
            return;
        }
    }
}

static const struct merged_path *merged_path_of(const struct merged_paths *merged_paths,
                                                const struct step *step)
{
    return &merged_paths->all.items[merged_paths->by_id[step->id]];
}

static bool is_first_of_its_label(const struct merged_paths *merged_paths,
                                  const struct route *route, const struct step *step)
{
    const struct step *first = route->steps.items;
    while (merged_path_of(merged_paths, first)->label != merged_path_of(merged_paths, step)->label)
        first++;
    return first == step;
}

/* An iteration of a loop is dropped only if each of its steps is shown elsewhere. */
void merged_paths_append_expression(const struct merged_paths *merged_paths,
                                    const struct route *route, struct text *out)
{
    size_t lengths[DEEPEST + 1] = {0}; /* of the text before the step at each depth */
    size_t least_length = 0;
    uint32_t depth = 0;
    vector_for_each (step, &route->steps) {
        const struct merged_path *merged = merged_path_of(merged_paths, step);
        if (step != route->steps.items && merged == merged_path_of(merged_paths, step - 1))
            continue;
        if (merged->depth <= depth && lengths[merged->depth])
            text_truncate(out, max_u64(lengths[merged->depth], least_length));
        depth = merged->depth;
        lengths[depth] = out->length;
        if (step == route->steps.items && !route->root.name && merged->varies)
            text_append(out, "*");
        else if (step != route->steps.items && step[-1].block)
            text_append(out, ".<*>");
        else
            text_append(out,
                        merged->varies && !merged->agrees ? step->via.pattern : step->via.text);
        if (merged->repeats)
            text_append(out, "…");
        if (is_first_of_its_label(merged_paths, route, step))
            least_length = out->length;
    }
}
