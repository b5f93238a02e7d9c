#include "heap/graph/graph.h"

#include "heap/graph/references.h"

#define IMMORTAL_COUNT INT32_MAX

struct builder;

/* The edges that a worker has found in its current tile. */
struct batch {
    _Alignas(CACHE_LINE) VECTOR(uint32_t) edges;
    struct builder *builder;
    const struct object_set *objects;
    object_id last_id;
    bool has_inferred;
};

struct range {
    uint64_t first;
    uint64_t last;
};

struct builder {
    struct batch batches[MAX_WORKERS];
    struct digraph *links;
    int32_t *counts; /* by id: the part of the count that no edge explains yet */
    uint64_t capacity;
    uint64_t used;
    VECTOR(struct range) inferred_ranges; /* the edges of each tile that has inferred ones */
};

static bool add_edge(struct reference_visitor *visitor, const struct reference *reference)
{
    struct batch *batch = visitor->context;
    object_id target = object_set_id(batch->objects, reference->target);
    bool is_inferred = reference->kind == REFERENCE_INFERRED;
    if (!target || !(is_inferred || reference_is_counted(reference)))
        return true;
    batch->has_inferred |= is_inferred;
    uint32_t flags = is_inferred ? EDGE_INFERRED : reference_is_unnamed(reference) * EDGE_UNNAMED;
    if (reference->block_location && target == batch->last_id)
        flags = EDGE_BACK_POINTER;
    return vector_push(&batch->edges, target << EDGE_SHIFT | flags);
}

static bool add_node(struct worker *worker, const struct heap_object *holder, void *context)
{
    struct batch *batch = context;
    struct refcount refcount = heap_refcount(worker->python, holder);
    batch->builder->counts[holder->id] = refcount.immortal || refcount.count > IMMORTAL_COUNT
                                             ? IMMORTAL_COUNT
                                             : (int32_t)refcount.count;
    batch->last_id = holder->id;
    if (!profile_has_references(holder->profile))
        return true;

    size_t first = batch->edges.count;
    if (!references_visit(holder, &(struct reference_visitor){add_edge, worker, batch, false}))
        return false;
    if (batch->edges.count > first) {
        batch->edges.items[batch->edges.count - 1] |= EDGE_LAST;
        batch->builder->links->first[holder->id] = (uint32_t)first + 1;
    }
    return true;
}

static bool add_tile(struct worker *worker, size_t index, void *context)
{
    struct builder *builder = context;
    struct batch *batch = &builder->batches[worker->index];
    batch->edges.count = 0;
    batch->has_inferred = false;
    if (!heap_visit_tile(worker, index, add_node, batch))
        return false;
    if (!batch->edges.count)
        return true;

    uint64_t base = __atomic_fetch_add(&builder->used, batch->edges.count, __ATOMIC_RELAXED);
    if (base + batch->edges.count > builder->capacity)
        return fail(ERROR_UNSUPPORTED,
                    "the heap has more than the %" PRIu64 " references that obhead has room for; "
                    "`obhead heap` and `obhead referrers` work without them",
                    builder->capacity);
    struct digraph *links = builder->links;
    memcpy(links->edges + base + 1, batch->edges.items, batch->edges.count * sizeof *links->edges);
    for (object_id id = batch->objects->tiles.items[index]->cells[0].first; id <= batch->last_id;
         id++)
        links->first[id] += links->first[id] ? (uint32_t)base : 0;
    return !batch->has_inferred || heap_push(worker->heap, &builder->inferred_ranges,
                                             (struct range){base + 1, base + batch->edges.count});
}

/* Drops each inferred edge to an object whose count is wholly explained, as a stale or borrowed
 * pointer. `kind` is EDGE_INFERRED, or EDGE_BACK_POINTER for those least likely to own. */
static void count_inferred_edges(struct builder *builder, struct graph *graph, uint32_t kind)
{
    uint32_t *edges = builder->links->edges;
    vector_for_each (range, &builder->inferred_ranges) {
        for (uint64_t at = range->first; at <= range->last; at++) {
            if ((edges[at] & EDGE_BACK_POINTER) == kind &&
                builder->counts[edge_target(edges[at])] <= 0)
                edges[at] &= EDGE_LAST;
        }
    }
    vector_for_each (range, &builder->inferred_ranges) {
        for (uint64_t at = range->first; at <= range->last; at++) {
            object_id id = edge_target(edges[at]);
            if ((edges[at] & EDGE_BACK_POINTER) != kind || builder->counts[id] <= 0)
                continue;
            if (!--builder->counts[id])
                graph->inferred_targets[id / CHAR_BIT] |= (uint8_t)(1U << id % CHAR_BIT);
        }
    }
}

static bool compute_surpluses(struct builder *builder, struct graph *graph)
{
    const uint32_t *edges = builder->links->edges;
    int32_t *counts = builder->counts;
    for (uint64_t at = 1; at <= builder->used; at++) {
        int32_t *count = &counts[edge_target(edges[at])];
        if (*count != IMMORTAL_COUNT && *count > INT8_MIN && !(edges[at] & EDGE_INFERRED))
            --*count;
    }
    vector_for_each (root, &graph->roots)
        counts[object_set_id(graph->heap->objects, root->object)] -= root->is_counted;
    count_inferred_edges(builder, graph, EDGE_INFERRED);
    count_inferred_edges(builder, graph, EDGE_BACK_POINTER);
    int8_t *surplus = graph->surplus;
    for (object_id id = 1, last = graph->links.count; id <= last; id++) {
        int32_t count = counts[id] < INT8_MIN ? INT8_MIN : counts[id];
        surplus[id] = (int8_t)(count > INT8_MAX ? INT8_MAX : count);
        if (count > INT8_MAX && count < IMMORTAL_COUNT / 2 &&
            !vector_push(&graph->large_surpluses, (struct large_surplus){id, count}))
            return false;
    }
    return true;
}

/* Each edge takes a word of a saved object. The unused part of the array is never touched. */
static uint64_t most_edges(const struct heap *heap)
{
    uint64_t memory = 0;
    vector_for_each (window, &heap->map.extents.windows)
        memory += window->size;
    return min_u64(min_u64(heap->bytes, memory) / WORD + TILE_SIZE, UINT32_MAX - 1);
}

static bool build(struct graph *graph, struct heap *heap)
{
    struct digraph *links = &graph->links;
    graph->heap = heap;
    links->count = heap->objects->count;
    CLEANUP(free_pointer) int32_t *counts = flat_array(links->count, sizeof *counts);
    struct builder builder = {.links = links, .counts = counts, .capacity = most_edges(heap)};
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        builder.batches[i] = (struct batch){.builder = &builder, .objects = heap->objects};
    bool built =
        counts && (links->first = flat_array(links->count, sizeof *links->first)) &&
        (links->edges = flat_array(builder.capacity, sizeof *links->edges)) &&
        (graph->surplus = flat_array(links->count, sizeof *graph->surplus)) &&
        (graph->inferred_targets = flat_array(links->count / CHAR_BIT, 1)) &&
        roots_list(heap, &graph->roots) &&
        heap_run(heap, "following references", heap->objects->tiles.count, add_tile, &builder);
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        vector_free(&builder.batches[i].edges);
    built = built && compute_surpluses(&builder, graph);
    vector_free(&builder.inferred_ranges);
    return built;
}

struct graph *graph_create(struct heap *heap)
{
    struct graph *graph = calloc(1, sizeof *graph);
    if (graph ? build(graph, heap) : fail_no_memory())
        return graph;
    graph_destroy(graph);
    return NULL;
}

void graph_destroy(struct graph *graph)
{
    if (!graph)
        return;
    free(graph->links.first);
    free(graph->links.edges);
    free(graph->surplus);
    vector_free(&graph->large_surpluses);
    free(graph->inferred_targets);
    vector_free(&graph->roots);
    free(graph);
}

int32_t graph_surplus(const struct graph *graph, object_id id)
{
    const struct large_surplus *large = vector_last_at_most(&graph->large_surpluses, id, id);
    return large && large->id == id ? large->count : graph->surplus[id];
}

bool graph_list_anchors(const struct graph *graph, id_list *anchors)
{
    /* The modules need no entry, because sys.modules holds them and is listed itself. */
    vector_for_each (root, &graph->roots) {
        object_id id = object_set_id(graph->heap->objects, root->object);
        if (id && root->kind != ROOT_MODULE && !vector_push(anchors, id))
            return false;
    }
    for (object_id id = 1; id <= graph->links.count; id++) {
        if (graph->surplus[id] > 0 && !vector_push(anchors, id))
            return false;
    }
    return true;
}
