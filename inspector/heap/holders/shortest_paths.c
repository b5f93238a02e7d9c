#include "heap/holders/shortest_paths.h"

#include "heap/holders/greenlet_roots.h"

enum {
    REPORT_EVERY = 1 << 20
};

/* This value in `holder` marks a wanted object, and is above any id. */
#define WANTED UINT32_MAX

struct search {
    struct shortest_paths *shortest;
    uint32_t missing;  /* of the wanted */
    uint32_t expanded; /* of `order` */
    uint32_t avoided;  /* edge flags */
    id_list deferred;  /* holders with such an edge to an object that had not been reached */
};

static inline bool is_reached(const struct shortest_paths *shortest, object_id id)
{
    return shortest->holder[id] && shortest->holder[id] != WANTED;
}

static inline void reach(struct search *search, object_id id, object_id holder)
{
    struct shortest_paths *shortest = search->shortest;
    search->missing -= shortest->holder[id] == WANTED;
    shortest->holder[id] = holder;
    shortest->order[shortest->reached++] = id;
}

static inline bool follow_edges(struct search *search, object_id holder)
{
    const struct digraph *links = &search->shortest->graph->links;
    bool defers = false;
    if (holder == search->shortest->dead_end)
        return true;
    digraph_for_each_edge (at, links, holder) {
        object_id target = edge_target(links->edges[at]);
        if (!target || is_reached(search->shortest, target))
            continue;
        if (links->edges[at] & search->avoided)
            defers = true;
        else
            reach(search, target, holder);
    }
    return !defers || vector_push(&search->deferred, holder);
}

static bool expand(struct search *search)
{
    struct shortest_paths *shortest = search->shortest;
    const struct progress *progress = target_progress(shortest->graph->heap->python->target);
    while (search->missing && search->expanded < shortest->reached) {
        if (!follow_edges(search, shortest->order[search->expanded++]) ||
            (search->expanded % REPORT_EVERY == 0 &&
             !progress_report(progress, "finding paths", search->expanded,
                              shortest->graph->links.count)))
            return false;
    }
    return true;
}

static bool allow_edges(struct search *search, uint32_t flags)
{
    CLEANUP(vector_free) id_list holders = search->deferred;
    search->deferred = (id_list){0};
    search->avoided &= ~flags;
    for (size_t i = 0; search->missing && i < holders.count; i++) {
        if (!follow_edges(search, holders.items[i]))
            return false;
    }
    return expand(search);
}

static bool reach_root(struct search *search, const struct root *root)
{
    struct shortest_paths *shortest = search->shortest;
    object_id id = object_set_id(shortest->graph->heap->objects, root->object);
    if (!id || is_reached(shortest, id))
        return true;
    reach(search, id, id);
    return address_map_put(&shortest->named_roots, id, (void *)root);
}

static bool start_at_roots(struct search *search, enum root_kind kind)
{
    vector_for_each (root, &search->shortest->graph->roots) {
        if (root->kind == kind && !reach_root(search, root))
            return false;
    }
    return expand(search);
}

/* A module's __dict__ is not shown as a step, so real modules start one step before any other
 * object in sys.modules. */
static bool start_at_modules(struct search *search)
{
    struct shortest_paths *shortest = search->shortest;
    vector_for_each (root, &shortest->graph->roots) {
        struct object module;
        if (root->kind == ROOT_MODULE &&
            object_open(shortest->graph->heap->python, root->object, &module) &&
            module.type->kind_id == KIND_MODULE && !reach_root(search, root))
            return false;
    }
    for (uint32_t count = shortest->reached; search->expanded < count;) {
        if (!follow_edges(search, shortest->order[search->expanded++]))
            return false;
    }
    return start_at_roots(search, ROOT_MODULE);
}

static bool start_in_greenlets(struct search *search)
{
    struct shortest_paths *shortest = search->shortest;
    if (search->missing && !greenlet_roots_list(shortest->graph->heap, &shortest->greenlet_roots))
        return false;
    vector_for_each (root, &shortest->greenlet_roots) {
        if (!reach_root(search, root))
            return false;
    }
    return expand(search);
}

static bool start_at_surplus(struct search *search)
{
    const struct graph *graph = search->shortest->graph;
    for (object_id id = 1; search->missing && id <= graph->links.count; id++) {
        if (graph->surplus[id] > 0 && !is_reached(search->shortest, id))
            reach(search, id, id);
    }
    return expand(search);
}

static bool start_at(struct search *search, object_id id)
{
    if (!is_reached(search->shortest, id))
        reach(search, id, id);
    return expand(search);
}

/* What an uncollectable object holds survives a collection too, so only the rest is garbage. */
static bool start_at_cycles(struct search *search, const id_list *wanted)
{
    struct shortest_paths *shortest = search->shortest;
    const id_list *order = &shortest->cycles.components.order;
    if (!search->missing)
        return true;
    vector_for_each (id, wanted)
        shortest->holder[*id] = is_reached(shortest, *id) ? shortest->holder[*id] : NO_OBJECT;
    if (!cycles_find(shortest->graph, shortest->holder, &shortest->cycles))
        return false;
    vector_for_each (survivor, &shortest->cycles.survivors) {
        if (!is_reached(shortest, survivor->id) &&
            !(address_map_put(&shortest->survivors, survivor->id, survivor) &&
              start_at(search, survivor->id)))
            return false;
    }
    for (size_t i = order->count; i--;) {
        if (!graph_is_block(shortest->graph, order->items[i]) && !start_at(search, order->items[i]))
            return false;
    }
    return true;
}

bool shortest_paths_find(const struct graph *graph, const id_list *wanted,
                         struct shortest_paths *shortest)
{
    struct search search = {.shortest = shortest, .avoided = EDGE_UNNAMED | EDGE_INFERRED};
    shortest->graph = graph;
    if (!(shortest->holder = flat_array(graph->links.count, sizeof *shortest->holder)) ||
        !(shortest->order = flat_array(graph->links.count, sizeof *shortest->order)))
        return false;
    vector_for_each (id, wanted) {
        search.missing += shortest->holder[*id] != WANTED;
        shortest->holder[*id] = WANTED;
    }
    bool found = start_at_modules(&search) && start_at_roots(&search, ROOT_LOCAL) &&
                 allow_edges(&search, EDGE_UNNAMED) && start_at_roots(&search, ROOT_THREAD) &&
                 start_at_roots(&search, ROOT_INTERPRETER) && start_in_greenlets(&search) &&
                 allow_edges(&search, EDGE_INFERRED) && start_at_surplus(&search) &&
                 start_at_cycles(&search, wanted);
    vector_free(&search.deferred);
    return found;
}

bool shortest_paths_find_all(const struct graph *graph, struct shortest_paths *shortest)
{
    CLEANUP(vector_free) id_list all = {0};
    if (!vector_reserve(&all, graph->links.count))
        return false;
    for (object_id id = 1; id <= graph->links.count; id++)
        all.items[all.count++] = id;
    return shortest_paths_find(graph, &all, shortest);
}

void shortest_paths_free(struct shortest_paths *shortest)
{
    free(shortest->holder);
    free(shortest->order);
    address_map_free(&shortest->named_roots);
    vector_free(&shortest->greenlet_roots);
    cycles_free(&shortest->cycles);
    address_map_free(&shortest->survivors);
}

bool shortest_paths_trace_cycle(const struct shortest_paths *shortest, object_id root,
                                id_list *chain)
{
    const struct survivor *survivor = address_map_get(&shortest->survivors, root);
    return cycles_trace(shortest->graph, &shortest->cycles, root,
                        survivor ? survivor->next : NO_OBJECT, chain);
}

struct root shortest_paths_root(const struct shortest_paths *shortest, object_id id)
{
    struct heap *heap = shortest->graph->heap;
    const struct root *named = address_map_get(&shortest->named_roots, id);
    const struct survivor *survivor = address_map_get(&shortest->survivors, id);
    const struct native_block *block = graph_block(shortest->graph, id);
    struct root root = {.kind = ROOT_C, .object = graph_address(shortest->graph, id)};
    struct view header;
    if (named)
        return *named;
    if (block) {
        root.kind = block->reach == REACH_NOTHING ? ROOT_UNOWNED : ROOT_LIBRARY;
        return root;
    }
    if (shortest->graph->surplus[id] <= 0)
        root.kind = survivor ? survivor->kind : ROOT_GARBAGE;
    if (heap_is_static(heap, root.object) ||
        (read_view(heap->python, root.object, heap->python->layout->object.shape, &header) &&
         refcount_of(heap->python, header).immortal))
        root.kind = ROOT_STATIC;
    return root;
}
