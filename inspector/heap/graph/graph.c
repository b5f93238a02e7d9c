#include "heap/graph/graph.h"

#include "heap/graph/references.h"
#include "heap/native/create.h"
#include "heap/native/owners.h"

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
    const struct native *native;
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
    return vector_push(&batch->edges, target << EDGE_SHIFT | flags);
}

/* An object's last edges are for its native pointers, and lead nowhere until those are judged. */
static bool reserve_native_edges(struct batch *batch, object_id holder)
{
    native_for_each_pointer(pointer, batch->builder->native, holder)
    {
        if (!vector_push(&batch->edges, 0))
            return false;
    }
    return true;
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
    if (!references_visit(holder, &(struct reference_visitor){add_edge, worker, batch, false}) ||
        (profile_is_opaque(holder->profile) && !reserve_native_edges(batch, holder->id)))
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

static void mark_inferred_target(struct graph *graph, object_id id)
{
    graph->inferred_targets[id / CHAR_BIT] |= (uint8_t)(1U << id % CHAR_BIT);
}

static void explain_by_inference(struct builder *builder, struct graph *graph, object_id id)
{
    if (builder->counts[id] > 0 && !--builder->counts[id])
        mark_inferred_target(graph, id);
}

/* Drops each inferred edge to an object whose count is wholly explained, as a stale or borrowed
 * pointer. */
static void count_inferred_edges(struct builder *builder, struct graph *graph)
{
    uint32_t *edges = builder->links->edges;
    vector_for_each (range, &builder->inferred_ranges) {
        for (uint64_t at = range->first; at <= range->last; at++) {
            if (edges[at] & EDGE_INFERRED && builder->counts[edge_target(edges[at])] <= 0)
                edges[at] &= EDGE_LAST;
        }
    }
    vector_for_each (range, &builder->inferred_ranges) {
        for (uint64_t at = range->first; at <= range->last; at++) {
            if (edges[at] & EDGE_INFERRED)
                explain_by_inference(builder, graph, edge_target(edges[at]));
        }
    }
}

static bool points_back(const struct native *native, const struct native_pointer *pointer)
{
    return native_is_block(native, pointer->holder) &&
           native_block(native, pointer->holder)->owner == pointer->target;
}

/* The pointers from blocks to objects explain what is left of the counts in this order. */
enum round {
    ROUND_LIKELY,
    ROUND_BACK_POINTERS,
    ROUND_DOUBTFUL,
    ROUND_COUNT,
};

static bool is_in_round(const struct native *native, const struct native_pointer *pointer,
                        enum round round)
{
    if (!pointer->is_edge || native_is_block(native, pointer->target))
        return false;
    if (points_back(native, pointer))
        return round == ROUND_BACK_POINTERS;
    bool is_likely = pointer->trust == TRUST_FULL &&
                     native_block(native, pointer->holder)->reach < REACH_OBJECT_IN_DOUBT;
    return round == (is_likely ? ROUND_LIKELY : ROUND_DOUBTFUL);
}

/* A struct that an object points to is as likely to own a reference as another object's word is. */
static bool has_room(const struct builder *builder, const struct graph *graph,
                     const struct native_pointer *pointer, enum round round)
{
    return builder->counts[pointer->target] > 0 ||
           (round == ROUND_LIKELY && graph_is_inferred_target(graph, pointer->target) &&
            !graph_is_block(graph, graph_block(graph, pointer->holder)->parent));
}

/* Does for the pointers in blocks what count_inferred_edges() does for those in objects. */
static void count_native_pointers(struct builder *builder, struct graph *graph, enum round round)
{
    struct native *native = graph->native;
    vector_for_each (pointer, &native->pointers) {
        if (is_in_round(native, pointer, round) && !has_room(builder, graph, pointer, round))
            pointer->is_edge = false;
    }
    vector_for_each (pointer, &native->pointers) {
        if (is_in_round(native, pointer, round))
            explain_by_inference(builder, graph, pointer->target);
    }
}

/* Returns the place of the first of a holder's native edges. */
static uint32_t place_native_edges(struct builder *builder, object_id holder, uint32_t count)
{
    struct digraph *links = builder->links;
    if (native_is_block(builder->native, holder)) {
        links->first[holder] = (uint32_t)builder->used + 1;
        builder->used += count;
        links->edges[builder->used] = EDGE_LAST;
        return links->first[holder];
    }
    uint32_t last = links->first[holder];
    while (digraph_next(links, last))
        last++;
    return last + 1 - count;
}

/* A block with no edge gets none, so that it is a leaf of the dominator tree. */
static bool add_native_edges(struct builder *builder, struct graph *graph)
{
    const struct native *native = graph->native;
    const struct native_pointer *pointers = native->pointers.items;
    for (size_t first = native_first_pointer(native, 1), end = first;
         first < native->pointers.count; first = end) {
        uint32_t count = 0;
        for (; end < native->pointers.count && pointers[end].holder == pointers[first].holder;
             end++)
            count += pointers[end].is_edge;
        uint32_t at = count ? place_native_edges(builder, pointers[first].holder, count) : 0;
        for (const struct native_pointer *each = pointers + first; each < pointers + end; each++) {
            if (!each->is_edge)
                continue;
            bool is_back = points_back(native, each);
            graph->links.edges[at++] |=
                each->target << EDGE_SHIFT | (is_back ? EDGE_BACK_POINTER : EDGE_INFERRED);
            if (is_back && !address_map_put(&graph->pointed_back, each->target, graph))
                return false;
        }
    }
    return true;
}

static bool join_native(struct builder *builder, struct graph *graph)
{
    struct native *native = graph->native;
    if (!native_find_owners(native, builder->counts))
        return false;
    for (enum round round = ROUND_LIKELY; round < ROUND_COUNT; round++)
        count_native_pointers(builder, graph, round);
    vector_for_each (block, &native->blocks) {
        builder->counts[native_id(native, block)] = block->is_root;
        mark_inferred_target(graph, native_id(native, block));
    }
    return add_native_edges(builder, graph);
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
    count_inferred_edges(builder, graph);
    if (!join_native(builder, graph))
        return false;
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
static uint64_t most_edges(const struct heap *heap, const struct native *native)
{
    uint64_t memory = 0;
    vector_for_each (window, &heap->map.extents.windows)
        memory += window->size;
    return min_u64(min_u64(heap->bytes, memory) / WORD + TILE_SIZE,
                   UINT32_MAX - 1 - native->pointers.count);
}

static bool build(struct graph *graph, struct heap *heap)
{
    struct digraph *links = &graph->links;
    graph->heap = heap;
    const struct native *native = graph->native = native_create(heap);
    if (!native)
        return false;
    links->count = heap->objects->count + (uint32_t)native->blocks.count;
    CLEANUP(free_pointer) int32_t *counts = flat_array(links->count, sizeof *counts);
    struct builder builder = {
        .links = links, .native = native, .counts = counts, .capacity = most_edges(heap, native)};
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        builder.batches[i] = (struct batch){.builder = &builder, .objects = heap->objects};
    bool built =
        counts && (links->first = flat_array(links->count, sizeof *links->first)) &&
        (links->edges =
             flat_array(builder.capacity + native->pointers.count, sizeof *links->edges)) &&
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
    native_destroy(graph->native);
    address_map_free(&graph->pointed_back);
    free(graph->links.first);
    free(graph->links.edges);
    free(graph->surplus);
    vector_free(&graph->large_surpluses);
    free(graph->inferred_targets);
    vector_free(&graph->roots);
    free(graph);
}

address_t graph_address(const struct graph *graph, object_id id)
{
    const struct native_block *block = graph_block(graph, id);
    return block ? block->start : object_set_address(graph->heap->objects, id);
}

object_id graph_node_at(const struct graph *graph, address_t address)
{
    object_id id = object_set_id(graph->heap->objects, address);
    const struct native_block *block = id ? NULL : native_block_at(graph->native, address);
    return block ? native_id(graph->native, block) : id;
}

bool graph_open_node(const struct graph *graph, object_id id, struct heap_object *found)
{
    const struct native_block *block = graph_block(graph, id);
    if (block)
        *found = (struct heap_object){.object.address = block->start, .id = id};
    return block || heap_object_by_id(graph->heap, id, found);
}

bool graph_is_pointed_back(const struct graph *graph, object_id id)
{
    return address_map_get(&graph->pointed_back, id);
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
