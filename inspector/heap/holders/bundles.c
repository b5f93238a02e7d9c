#include "heap/holders/bundles.h"

enum {
    LONGEST_LOOP = 8,   /* steps after which a repeat is still noticed */
    LONGEST_PLAIN = 12, /* steps after which nested containers count as repeats too */
    DEEPEST = 200,
    REPORT_EVERY = 1 << 18,
};

#define ON_A_PATH UINT32_MAX /* in `by_id`, until the object has its bundle */

struct merger {
    const struct trails *trails;
    struct bundles *bundles;
    struct address_map successors; /* a hash of a bundle and a label, to the next bundle's index */
    struct arena arena;
    struct heap_object holder;
};

/* The bundle a few steps back that a step with this label has led to before, or 0. */
static uint32_t find_loop(const struct bundles *bundles, const struct bundle *step, bool is_item)
{
    uint32_t index = step->parent;
    if (step->depth > DEEPEST)
        return index;
    for (unsigned i = 0; index && i < LONGEST_LOOP && (!is_item || step->depth > LONGEST_PLAIN);
         i++) {
        if (bundles->all.items[index].label == step->label)
            return index;
        index = bundles->all.items[index].parent;
    }
    return 0;
}

static bool join(struct merger *merger, object_id id, struct bundle step, bool is_item)
{
    struct bundles *bundles = merger->bundles;
    uint64_t key = hash_mix(step.label, step.parent);
    uint32_t *index = address_map_get(&merger->successors, key);
    if (!index) {
        index = arena_alloc(&merger->arena, 1, sizeof *index);
        if (!index || !address_map_put(&merger->successors, key, index))
            return false;
        step.depth = bundles->all.items[step.parent].depth + 1;
        *index = find_loop(bundles, &step, is_item);
        bundles->all.items[*index].repeats = true;
        if (!*index) {
            *index = (uint32_t)bundles->all.count;
            if (!vector_push(&bundles->all, step))
                return false;
        }
    }
    bundles->all.items[*index].varies |= bundles->all.items[*index].item != step.item;
    bundles->by_id[id] = *index;
    return true;
}

static bool merge_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    struct merger *merger = visitor->context;
    struct bundles *bundles = merger->bundles;
    const struct child *child = reference->child;
    object_id id = object_set_id(visitor->worker->heap->objects, reference->target);
    if (bundles->by_id[id] != ON_A_PATH || merger->trails->holder[id] != merger->holder.id)
        return true;

    struct bundle step = {.parent = bundles->by_id[merger->holder.id],
                          .root = bundles->all.items[bundles->by_id[merger->holder.id]].root,
                          .is_namespace = reference_is_namespace(reference)};
    bool in_namespace = bundles->all.items[step.parent].is_namespace;
    bool is_item = true;
    uint64_t name = reference->kind;
    if (reference->kind == REFERENCE_INFERRED) {
        is_item = reference->block_location;
        name = (is_item ? reference->block_location : reference->location) -
               merger->holder.object.address;
    } else if (reference->kind == REFERENCE_CHILD) {
        is_item = child->via == VIA_INDEX || child->via == VIA_ELEMENT ||
                  (child->via == VIA_KEY && !in_namespace);
        name = is_item       ? VIA_LOCAL + (uint64_t)child->via
               : child->name ? (uintptr_t)child->name
                             : child->key;
        step.item = !is_item ? 0 : child->via == VIA_KEY ? child->key : child->index;
    }
    /* Instances of any class have a __dict__, so only what comes after it can tell a repeat. */
    step.label = hash_mix(hash_mix(name, merger->holder.object.type->address),
                          in_namespace ? bundles->all.items[step.parent].label : 0);
    return join(merger, id, step, is_item || step.is_namespace);
}

static bool merge_holder(struct merger *merger, object_id id, bool holds_more)
{
    const struct trails *trails = merger->trails;
    struct heap *heap = trails->graph->heap;
    bool is_root = trails->holder[id] == id;
    if ((is_root || holds_more) && !heap_object_by_id(heap, id, &merger->holder))
        return false;
    if (is_root) {
        struct root root = trails_root(trails, id);
        uint64_t label =
            hash_mix(root.name ? root.object : merger->holder.object.type->address, root.kind);
        if (!join(merger, id, (struct bundle){.label = label, .item = id, .root = root.kind}, true))
            return false;
    }
    return !holds_more || merger->bundles->by_id[id] == ON_A_PATH ||
           references_visit(&merger->holder, &(struct reference_visitor){
                                                 merge_reference, heap->workers, merger, false});
}

static bool merge(struct merger *merger, const id_list *wanted)
{
    const struct trails *trails = merger->trails;
    uint32_t *by_id = merger->bundles->by_id;
    const struct progress *progress = target_progress(trails->graph->heap->python->target);
    CLEANUP(free_pointer) bool *holds_more = flat_array(trails->graph->links.count, sizeof(bool));
    if (!holds_more)
        return false;
    vector_for_each (end, wanted) {
        for (object_id id = *end; !by_id[id]; id = trails->holder[id]) {
            by_id[id] = ON_A_PATH;
            holds_more[trails->holder[id]] |= trails->holder[id] != id;
        }
    }
    for (uint32_t i = 0; i < trails->reached; i++) {
        object_id id = trails->order[i];
        if ((by_id[id] && !merge_holder(merger, id, holds_more[id])) ||
            (i % REPORT_EVERY == 0 &&
             !progress_report(progress, "merging paths", i, trails->reached)))
            return false;
    }
    return true;
}

static int compare_counts(const void *left, const void *right)
{
    const struct bundle *first = left;
    const struct bundle *second = right;
    if (first->count != second->count)
        return first->count < second->count ? 1 : -1;
    return compare_u64(first->example, second->example);
}

/* The example is the one nearest to its root, whose route repeats nothing that it need not. */
static bool count_ends(const struct trails *trails, const id_list *wanted, struct bundles *bundles)
{
    CLEANUP(free_pointer) bool *is_wanted = flat_array(trails->graph->links.count, sizeof(bool));
    if (!is_wanted)
        return false;
    vector_for_each (id, wanted)
        is_wanted[*id] = bundles->by_id[*id] != ON_A_PATH;
    for (uint32_t i = 0; i < trails->reached; i++) {
        object_id id = trails->order[i];
        if (is_wanted[id] && !bundles->all.items[bundles->by_id[id]].count++)
            bundles->all.items[bundles->by_id[id]].example = id;
    }
    vector_for_each (bundle, &bundles->all) {
        if (bundle->count && !vector_push(&bundles->with_count, *bundle))
            return false;
    }
    vector_sort(&bundles->with_count, compare_counts);
    return true;
}

bool bundles_make(const struct trails *trails, const id_list *wanted, struct bundles *bundles)
{
    struct merger merger = {.trails = trails, .bundles = bundles};
    bundles->by_id = flat_array(trails->graph->links.count, sizeof *bundles->by_id);
    bool merged = bundles->by_id && vector_push(&bundles->all, (struct bundle){0}) &&
                  merge(&merger, wanted) && count_ends(trails, wanted, bundles);
    address_map_free(&merger.successors);
    arena_free(&merger.arena);
    return merged;
}

void bundles_free(struct bundles *bundles)
{
    vector_free(&bundles->all);
    vector_free(&bundles->with_count);
    free(bundles->by_id);
}

void bundles_append_expression(const struct bundles *bundles, const struct route *route,
                               struct text *out)
{
    size_t lengths[DEEPEST + 1] = {0}; /* of the text before the step at each depth */
    uint32_t depth = 0;
    vector_for_each (step, &route->steps) {
        const struct bundle *bundle = &bundles->all.items[bundles->by_id[step->id]];
        if (bundle->depth <= depth && lengths[bundle->depth])
            text_truncate(out, lengths[bundle->depth]);
        depth = bundle->depth;
        lengths[depth] = out->length;
        if (step == route->steps.items && !route->root.name && bundle->varies)
            text_append(out, "*");
        else
            text_append(out, bundle->varies ? step->via.pattern : step->via.text);
        if (bundle->repeats)
            text_append(out, "…");
    }
}
