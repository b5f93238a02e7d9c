#include "heap/holders/retention.h"

#include "heap/size.h"

static bool weigh(struct worker *worker, const struct heap_object *found, void *context)
{
    struct retention *retention = context;
    uint64_t bytes = 0;
    if (!size_of_object(worker, found, &bytes))
        return false;
    retention->own_bytes[found->id] = (uint16_t)min_u64(bytes, LARGE_OBJECT);
    if (bytes < LARGE_OBJECT)
        return true;
    pthread_mutex_lock(&worker->heap->lock);
    bool is_kept = vector_push(&retention->large, (struct large_object){found->id, bytes});
    pthread_mutex_unlock(&worker->heap->lock);
    return is_kept;
}

static bool weigh_tile(struct worker *worker, size_t index, void *context)
{
    return heap_visit_tile(worker, index, weigh, context);
}

static int compare_large(const void *left, const void *right)
{
    return compare_u64(((const struct large_object *)left)->id,
                       ((const struct large_object *)right)->id);
}

uint64_t retention_large_bytes(const struct retention *retention, object_id id)
{
    const struct large_object *large =
        bsearch(&(struct large_object){.id = id}, retention->large.items, retention->large.count,
                sizeof *large, compare_large);
    return large->bytes;
}

static bool find_tree(void *context)
{
    struct retention *retention = context;
    const struct graph *graph = retention->graph;
    CLEANUP(vector_free) id_list anchors = {0};
    return graph_list_anchors(graph, &anchors) &&
           dominators_find(&graph->links, &anchors, target_progress(graph->heap->python->target),
                           &retention->tree);
}

static bool compute(struct retention *retention)
{
    struct heap *heap = retention->graph->heap;
    const struct dominators *tree = &retention->tree;
    uint32_t count = retention->graph->links.count;
    if (!(retention->own_bytes = flat_array(count, sizeof *retention->own_bytes)) ||
        !heap_run_beside(heap, find_tree, "weighing objects", heap->objects->tiles.count,
                         weigh_tile, retention) ||
        !(retention->bytes = flat_array(tree->last_rank, sizeof *retention->bytes)))
        return false;
    vector_sort(&retention->large, compare_large);
    for (object_id id = 1; id <= count; id++)
        retention->bytes[dominators_place(tree, id)] += retention_own_bytes(retention, id);
    for (uint32_t rank = tree->last_rank; rank; rank--)
        retention->bytes[tree->dominator[rank]] += retention->bytes[rank];
    return true;
}

struct retention *retention_create(const struct graph *graph)
{
    struct retention *retention = calloc(1, sizeof *retention);
    if (!retention) {
        (void)fail_no_memory();
        return NULL;
    }
    retention->graph = graph;
    if (compute(retention))
        return retention;
    retention_destroy(retention);
    return NULL;
}

void retention_destroy(struct retention *retention)
{
    if (!retention)
        return;
    dominators_free(&retention->tree);
    free(retention->bytes);
    free(retention->own_bytes);
    vector_free(&retention->large);
    free(retention);
}

void holder_list_free(holder_list *holders)
{
    vector_for_each (holder, holders)
        vector_free(&holder->types);
    vector_free(holders);
}

struct description {
    const struct retention *retention;
    const holder_list *holders;
    uint16_t *holder_by_rank;    /* from 1 */
    struct address_map leaves;   /* by id: the holders that have no rank */
    struct address_map *tallies; /* for each worker, a map for each holder */
};

static void description_free(struct description *description)
{
    free(description->holder_by_rank);
    address_map_free(&description->leaves);
    free(description->tallies);
}

static bool place_holders(struct description *description)
{
    const struct dominators *tree = &description->retention->tree;
    const holder_list *holders = description->holders;
    uint16_t *by_rank = description->holder_by_rank = flat_array(tree->last_rank, sizeof *by_rank);
    if (!by_rank)
        return false;
    vector_for_each (holder, holders) {
        if (!dominators_is_leaf(tree, holder->id))
            by_rank[tree->rank[holder->id]] = (uint16_t)(holder - holders->items + 1);
        else if (!address_map_put(&description->leaves, holder->id, holder))
            return false;
    }
    for (uint32_t rank = 1; rank <= tree->last_rank; rank++)
        by_rank[rank] = by_rank[rank] ? by_rank[rank] : by_rank[tree->dominator[rank]];
    return true;
}

/* From 1; or 0. */
static inline size_t holder_of(const struct description *description, object_id id)
{
    const struct holder *itself = address_map_get(&description->leaves, id);
    return itself
               ? (size_t)(itself - description->holders->items) + 1
               : description->holder_by_rank[dominators_place(&description->retention->tree, id)];
}

static bool tally_object(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct description *description = context;
    size_t holder = holder_of(description, found->id);
    struct address_map *tallies =
        &description->tallies[worker->index * description->holders->count];
    return !holder || tally_add(&tallies[holder - 1], &worker->python->arena,
                                class_address_of(worker->python, found),
                                retention_own_bytes(description->retention, found->id));
}

/* A small holder has a part in few tiles, and the others need not be read. */
static bool tally_tile(struct worker *worker, size_t index, void *context)
{
    const struct object_set *objects = worker->heap->objects;
    object_id end = index + 1 < objects->tiles.count
                        ? objects->tiles.items[index + 1]->cells[0].first
                        : objects->count + 1;
    for (object_id id = objects->tiles.items[index]->cells[0].first; id < end; id++) {
        if (holder_of(context, id))
            return heap_visit_tile(worker, index, tally_object, context);
    }
    return true;
}

/* Without its inferred edges, an object would be held from C, and so be retained by nothing. */
static bool weigh_inferred(void *context)
{
    const struct description *description = context;
    const struct retention *retention = description->retention;
    const struct graph *graph = retention->graph;
    const struct dominators *tree = &retention->tree;
    CLEANUP(free_pointer) bool *is_inferred = flat_array(tree->last_rank, sizeof *is_inferred);
    if (!is_inferred)
        return false;
    for (uint32_t rank = 1; rank <= tree->last_rank; rank++) {
        uint32_t above = tree->dominator[rank];
        if (description->holder_by_rank[rank] == description->holder_by_rank[above] &&
            (is_inferred[above] || graph_is_inferred_target(graph, tree->id[rank])))
            is_inferred[rank] = true;
    }
    for (object_id id = 1; id <= graph->links.count; id++) {
        if (!is_inferred[dominators_place(tree, id)] && !graph_is_inferred_target(graph, id))
            continue;
        size_t index = holder_of(description, id);
        struct holder *holder = index ? &description->holders->items[index - 1] : NULL;
        if (holder && holder->id && holder->id != id)
            holder->inferred_bytes += retention_own_bytes(retention, id);
    }
    return true;
}

bool retention_weigh_inferred(const struct retention *retention, holder_list *holders)
{
    CLEANUP(description_free)
    struct description description = {.retention = retention, .holders = holders};
    return place_holders(&description) && weigh_inferred(&description);
}

bool retention_describe(const struct retention *retention, holder_list *holders)
{
    struct heap *heap = retention->graph->heap;
    size_t map_count = heap->worker_count * holders->count;
    struct address_map *tallies = flat_array(map_count, sizeof *tallies);
    CLEANUP(description_free)
    struct description description = {
        .retention = retention, .holders = holders, .tallies = tallies};
    if (!tallies || !place_holders(&description))
        return false;

    bool going = heap_run_beside(heap, weigh_inferred, "sorting objects by holder",
                                 heap->objects->tiles.count, tally_tile, &description);
    for (size_t i = 0; i < map_count; i++) {
        going = going && tally_list_add(&holders->items[i % holders->count].types, &tallies[i]);
        address_map_free(&tallies[i]);
    }
    vector_for_each (holder, holders) {
        tally_list_merge(&holder->types);
        holder->bytes = holder->count = 0;
        vector_for_each (tally, &holder->types) {
            holder->bytes += (uint64_t)tally->bytes;
            holder->count += (uint64_t)tally->count;
        }
    }
    return going;
}

bool retention_keep_shared(const struct retention *retention, const holder_list *holders,
                           id_list *objects)
{
    CLEANUP(description_free)
    struct description description = {.retention = retention, .holders = holders};
    size_t kept = 0;
    if (!place_holders(&description))
        return false;
    vector_for_each (id, objects) {
        size_t holder = holder_of(&description, *id);
        if (!holder || holders->items[holder - 1].is_shared)
            objects->items[kept++] = *id;
    }
    objects->count = kept;
    return true;
}
