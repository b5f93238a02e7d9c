#include "heap/holders/retention.h"

#include "heap/size.h"

enum {
    LARGE = UINT16_MAX, /* such objects are few, and are weighed again each time */
    IDS_PER_JOB = 1 << 16,
};

static bool weigh(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct retention *retention = context;
    uint64_t bytes = 0;
    if (!size_of_object(worker, found, &bytes))
        return false;
    retention->own_bytes[found->id] = (uint16_t)min_u64(bytes, LARGE);
    return true;
}

static bool weigh_tile(struct worker *worker, size_t index, void *context)
{
    return heap_visit_tile(worker, index, weigh, context);
}

static inline bool recall_bytes(const struct retention *retention, struct worker *worker,
                                object_id id, uint64_t *bytes)
{
    struct heap_object found;
    *bytes = retention->own_bytes[id];
    return *bytes < LARGE ||
           (heap_object_open(worker, object_set_address(worker->heap->objects, id), &found) &&
            size_of_object(worker, &found, bytes));
}

static bool rank_bytes(struct worker *worker, size_t index, void *context)
{
    const struct retention *retention = context;
    uint64_t last = min_u64((index + 1) * IDS_PER_JOB, retention->graph->links.count);
    for (object_id id = (object_id)index * IDS_PER_JOB + 1; id <= last; id++) {
        if (!recall_bytes(retention, worker, id, &retention->bytes[retention->tree.rank[id]]))
            return false;
    }
    return true;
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
    uint32_t count = retention->graph->links.count;
    if (!(retention->own_bytes = flat_array(count, sizeof *retention->own_bytes)) ||
        !heap_run_beside(heap, find_tree, "weighing objects", heap->objects->tiles.count,
                         weigh_tile, retention) ||
        !(retention->bytes = flat_array(count, sizeof *retention->bytes)) ||
        !heap_run(heap, "adding up", count / IDS_PER_JOB + 1, rank_bytes, retention))
        return false;
    for (uint32_t rank = count; rank; rank--)
        retention->bytes[retention->tree.dominator[rank]] += retention->bytes[rank];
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
    size_t holder_count;
    uint16_t *holder_by_rank;    /* from 1 */
    struct address_map *tallies; /* for each worker, a map for each holder */
};

static bool tally_object(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct description *description = context;
    uint32_t holder = description->holder_by_rank[description->retention->tree.rank[found->id]];
    uint64_t bytes = 0;
    if (!holder)
        return true;
    struct tally *tally =
        tally_in(&description->tallies[worker->index * description->holder_count + holder - 1],
                 &worker->python->arena, class_address_of(worker->python, found));
    if (!tally || !recall_bytes(description->retention, worker, found->id, &bytes))
        return false;
    tally->count++;
    tally->bytes += (int64_t)bytes;
    return true;
}

bool retention_describe(const struct retention *retention, holder_list *holders)
{
    struct heap *heap = retention->graph->heap;
    const struct dominators *tree = &retention->tree;
    size_t map_count = heap->worker_count * holders->count;
    CLEANUP(free_pointer) uint16_t *by_rank = flat_array(heap->objects->count, sizeof *by_rank);
    CLEANUP(free_pointer) struct address_map *tallies = flat_array(map_count, sizeof *tallies);
    if (!by_rank || !tallies)
        return false;
    for (size_t i = 0; i < holders->count; i++)
        by_rank[tree->rank[holders->items[i].id]] = (uint16_t)(i + 1);
    for (uint32_t rank = 1; rank <= heap->objects->count; rank++)
        by_rank[rank] = by_rank[rank] ? by_rank[rank] : by_rank[tree->dominator[rank]];

    bool going = heap_visit_all(heap, "sorting objects by holder", tally_object,
                                &(struct description){retention, holders->count, by_rank, tallies});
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
