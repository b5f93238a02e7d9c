#include "heap/holders/retention.h"

#include "heap/native/tally.h"
#include "heap/size.h"

static inline bool set_own_bytes(struct retention *retention, object_id id, uint64_t bytes)
{
    retention->own_bytes[id] = (uint16_t)min_u64(bytes, LARGE_OBJECT);
    return bytes < LARGE_OBJECT ||
           heap_push(retention->graph->heap, &retention->large, (struct large_object){id, bytes});
}

static bool measure(struct worker *worker, const struct heap_object *found, void *context)
{
    struct retention *retention = context;
    uint64_t bytes = 0;
    return size_touched(worker, retention->graph->native->residency, retention->sizer, found,
                        &bytes) &&
           set_own_bytes(retention, found->id, bytes);
}

static bool measure_tile(struct worker *worker, size_t index, void *context)
{
    return heap_visit_tile(worker, index, measure, context);
}

uint64_t retention_large_bytes(const struct retention *retention, object_id id)
{
    return vector_last_at_most(&retention->large, id, id)->bytes;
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

static bool compute(struct retention *retention, const struct graph *graph,
                    const struct sizer *sizer)
{
    struct heap *heap = graph->heap;
    const struct dominators *tree = &retention->tree;
    uint32_t count = graph->links.count;
    retention->graph = graph;
    retention->sizer = sizer;
    if (!(retention->own_bytes = flat_array(count, sizeof *retention->own_bytes)) ||
        !heap_run_beside(heap, find_tree, "measuring objects", heap->objects->tiles.count,
                         measure_tile, retention) ||
        !(retention->bytes = flat_array(tree->last_rank, sizeof *retention->bytes)))
        return false;
    vector_for_each (block, &graph->native->blocks) {
        if (!set_own_bytes(retention, native_id(graph->native, block), block->bytes))
            return false;
    }
    vector_sort_by(&retention->large, id);
    for (object_id id = 1; id <= count; id++)
        retention->bytes[dominators_place(tree, id)] += retention_own_bytes(retention, id);
    for (uint32_t rank = tree->last_rank; rank; rank--)
        retention->bytes[tree->dominator[rank]] += retention->bytes[rank];
    return true;
}

struct retention *retention_create(const struct graph *graph, const struct sizer *sizer)
{
    struct retention *retention = calloc(1, sizeof *retention);
    if (retention ? compute(retention, graph, sizer) : fail_no_memory())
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

void holder_free(struct holder *holder)
{
    vector_free(&holder->types);
    vector_free(&holder->native);
}

void holder_list_free(holder_list *holders)
{
    vector_for_each (holder, holders)
        holder_free(holder);
    vector_free(holders);
}

struct assignment {
    const struct retention *retention;
    const holder_list *holders;
    const bool *left_out;
    uint16_t *holder_by_rank;    /* from 1 */
    struct address_map leaves;   /* by id: the holders that have no rank */
    struct address_map *tallies; /* for each worker, a map for each holder */
};

static void assignment_free(struct assignment *assignment)
{
    free(assignment->holder_by_rank);
    address_map_free(&assignment->leaves);
    free(assignment->tallies);
}

static bool place_holders(struct assignment *assignment)
{
    const struct dominators *tree = &assignment->retention->tree;
    const holder_list *holders = assignment->holders;
    uint16_t *by_rank = assignment->holder_by_rank = flat_array(tree->last_rank, sizeof *by_rank);
    if (!by_rank)
        return false;
    vector_for_each (holder, holders) {
        if (!dominators_is_leaf(tree, holder->id))
            by_rank[tree->rank[holder->id]] = (uint16_t)(holder - holders->items + 1);
        else if (!address_map_put(&assignment->leaves, holder->id, holder))
            return false;
    }
    for (uint32_t rank = 1; rank <= tree->last_rank; rank++)
        by_rank[rank] = by_rank[rank] ? by_rank[rank] : by_rank[tree->dominator[rank]];
    return true;
}

/* Returns the index, from 1, of the holder that the object belongs to; or 0. */
static inline size_t holder_of(const struct assignment *assignment, object_id id)
{
    if (assignment->left_out && assignment->left_out[id])
        return 0;
    const struct holder *itself = address_map_get(&assignment->leaves, id);
    return itself ? (size_t)(itself - assignment->holders->items) + 1
                  : assignment->holder_by_rank[dominators_place(&assignment->retention->tree, id)];
}

static bool tally_object(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct assignment *assignment = context;
    size_t holder = holder_of(assignment, found->id);
    struct address_map *tallies = &assignment->tallies[worker->index * assignment->holders->count];
    return !holder || tally_add(&tallies[holder - 1], &worker->python->arena,
                                class_address_of(worker->python, found),
                                retention_own_bytes(assignment->retention, found->id));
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

/* A block with no owner belongs only to a holder that is a block too. */
static struct holder *holder_of_node(const struct assignment *assignment, object_id id)
{
    const struct graph *graph = assignment->retention->graph;
    size_t index = holder_of(assignment, id);
    struct holder *holder = index ? &assignment->holders->items[index - 1] : NULL;
    return holder && !holder->id && graph_is_block(graph, id) && !graph_block(graph, id)->owner
               ? NULL
               : holder;
}

/* `tallies` has a map for each holder, or is NULL. */
static bool measure_native(const struct assignment *assignment, struct address_map *tallies)
{
    const struct graph *graph = assignment->retention->graph;
    vector_for_each (block, &graph->native->blocks) {
        struct holder *holder = holder_of_node(assignment, native_id(graph->native, block));
        if (!holder)
            continue;
        holder->native_bytes += block->bytes;
        if (tallies && !native_tally_add(&tallies[holder - assignment->holders->items],
                                         &graph->heap->python->arena, block))
            return false;
    }
    return true;
}

/* Without its inferred edges, an object would be held from C, and so be retained by nothing. */
static bool measure_inferred(void *context)
{
    const struct assignment *assignment = context;
    const struct retention *retention = assignment->retention;
    const struct graph *graph = retention->graph;
    const struct dominators *tree = &retention->tree;
    CLEANUP(free_pointer) bool *is_inferred = flat_array(tree->last_rank, sizeof *is_inferred);
    if (!is_inferred)
        return false;
    for (uint32_t rank = 1; rank <= tree->last_rank; rank++) {
        uint32_t above = tree->dominator[rank];
        if (assignment->holder_by_rank[rank] == assignment->holder_by_rank[above] &&
            (is_inferred[above] || graph_is_inferred_target(graph, tree->id[rank])))
            is_inferred[rank] = true;
    }
    for (object_id id = 1; id <= graph->links.count; id++) {
        if (!is_inferred[dominators_place(tree, id)] && !graph_is_inferred_target(graph, id))
            continue;
        struct holder *holder = holder_of_node(assignment, id);
        if (holder && holder->id && holder->id != id)
            holder->inferred_bytes += retention_own_bytes(retention, id);
    }
    return true;
}

bool retention_measure_inferred(const struct retention *retention, holder_list *holders)
{
    CLEANUP(assignment_free)
    struct assignment assignment = {.retention = retention, .holders = holders};
    return place_holders(&assignment) && measure_inferred(&assignment) &&
           measure_native(&assignment, NULL);
}

bool retention_describe(const struct retention *retention, holder_list *holders,
                        const bool *left_out)
{
    struct heap *heap = retention->graph->heap;
    size_t map_count = heap->worker_count * holders->count;
    struct address_map *tallies = flat_array(map_count, sizeof *tallies);
    CLEANUP(assignment_free)
    struct assignment assignment = {
        .retention = retention, .holders = holders, .left_out = left_out, .tallies = tallies};
    if (!tallies || !place_holders(&assignment))
        return false;

    bool ok = heap_run_beside(heap, measure_inferred, "sorting objects by holder",
                              heap->objects->tiles.count, tally_tile, &assignment);
    for (size_t i = 0; i < map_count; i++) {
        ok = ok && tally_list_add(&holders->items[i % holders->count].types, &tallies[i]);
        address_map_free(&tallies[i]);
    }
    ok = ok && measure_native(&assignment, tallies);
    vector_for_each (holder, holders) {
        ok = ok && tally_list_add(&holder->native, &tallies[holder - holders->items]);
        address_map_free(&tallies[holder - holders->items]);
        tally_list_merge(&holder->native);
        tally_list_merge(&holder->types);
        holder->bytes = holder->native_bytes;
        holder->count = 0;
        vector_for_each (tally, &holder->types) {
            holder->bytes += (uint64_t)tally->bytes;
            holder->count += (uint64_t)tally->count;
        }
    }
    return ok;
}

bool retention_keep_shared(const struct retention *retention, const holder_list *holders,
                           id_list *objects)
{
    CLEANUP(assignment_free)
    struct assignment assignment = {.retention = retention, .holders = holders};
    size_t kept = 0;
    if (!place_holders(&assignment))
        return false;
    vector_for_each (id, objects) {
        size_t holder = holder_of(&assignment, *id);
        if (!holder || holders->items[holder - 1].is_shared)
            objects->items[kept++] = *id;
    }
    objects->count = kept;
    return true;
}

bool retention_mark_shared(const struct retention *retention, const holder_list *holders,
                           bool *is_shared)
{
    CLEANUP(assignment_free)
    struct assignment assignment = {.retention = retention, .holders = holders};
    if (!place_holders(&assignment))
        return false;
    for (object_id id = 1; id <= retention->graph->links.count; id++) {
        const struct native_block *block = graph_block(retention->graph, id);
        size_t holder = holder_of(&assignment, id);
        is_shared[id] =
            (!holder || holders->items[holder - 1].is_shared) && (!block || block->owner);
    }
    return true;
}
