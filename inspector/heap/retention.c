#include "heap/retention.h"

#include "heap/size.h"

static bool weigh(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct retention *retention = context;
    return size_of_object(worker, found, &retention->bytes[retention->tree.rank[found->id]]);
}

static bool compute(struct retention *retention)
{
    const struct graph *graph = retention->graph;
    struct heap *heap = graph->heap;
    CLEANUP(vector_free) id_list anchors = {0};
    if (!graph_list_anchors(graph, &anchors) ||
        !dominators_find(&graph->links, &anchors, target_progress(heap->python->target),
                         &retention->tree) ||
        !(retention->bytes = flat_array(graph->links.count, sizeof *retention->bytes)) ||
        !heap_visit_all(heap, "weighing objects", weigh, retention))
        return false;
    for (uint32_t rank = graph->links.count; rank; rank--)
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
    uint32_t *holder_by_rank;    /* from 1 */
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
    if (!tally || !size_of_object(worker, found, &bytes))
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
    CLEANUP(free_pointer) uint32_t *by_rank = flat_array(heap->objects->count, sizeof *by_rank);
    CLEANUP(free_pointer) struct address_map *tallies = flat_array(map_count, sizeof *tallies);
    if (!by_rank || !tallies)
        return false;
    for (size_t i = 0; i < holders->count; i++)
        by_rank[tree->rank[holders->items[i].id]] = (uint32_t)i + 1;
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
