#include "heap/holders/trails.h"

#include "object/kind.h"

enum {
    REPORT_EVERY = 1 << 20
};

/* Marks in `holder`, above any id. */
#define WANTED UINT32_MAX

struct search {
    struct trails *trails;
    uint32_t missing;  /* of the wanted */
    uint32_t expanded; /* of `order` */
    uint32_t avoided;  /* edge flags */
    id_list held_back; /* holders with such an edge to an object that had not been reached */
};

static inline bool is_reached(const struct trails *trails, object_id id)
{
    return trails->holder[id] && trails->holder[id] != WANTED;
}

static inline void reach(struct search *search, object_id id, object_id holder)
{
    struct trails *trails = search->trails;
    search->missing -= trails->holder[id] == WANTED;
    trails->holder[id] = holder;
    trails->order[trails->reached++] = id;
}

static inline bool follow_edges(struct search *search, object_id holder)
{
    const struct digraph *links = &search->trails->graph->links;
    bool holds_back = false;
    digraph_for_each_edge (at, links, holder) {
        object_id target = edge_target(links->edges[at]);
        if (!target || is_reached(search->trails, target))
            continue;
        if (links->edges[at] & search->avoided)
            holds_back = true;
        else
            reach(search, target, holder);
    }
    return !holds_back || vector_push(&search->held_back, holder);
}

static bool expand(struct search *search)
{
    struct trails *trails = search->trails;
    const struct progress *progress = target_progress(trails->graph->heap->python->target);
    while (search->missing && search->expanded < trails->reached) {
        if (!follow_edges(search, trails->order[search->expanded++]) ||
            (search->expanded % REPORT_EVERY == 0 &&
             !progress_report(progress, "finding paths", search->expanded,
                              trails->graph->links.count)))
            return false;
    }
    return true;
}

static bool allow_edges(struct search *search, uint32_t flags)
{
    CLEANUP(vector_free) id_list holders = search->held_back;
    search->held_back = (id_list){0};
    search->avoided &= ~flags;
    for (size_t i = 0; search->missing && i < holders.count; i++) {
        if (!follow_edges(search, holders.items[i]))
            return false;
    }
    return expand(search);
}

static bool reach_root(struct search *search, const struct root *root)
{
    struct trails *trails = search->trails;
    object_id id = object_set_id(trails->graph->heap->objects, root->object);
    if (!id || is_reached(trails, id))
        return true;
    reach(search, id, id);
    return address_map_put(&trails->named_roots, id, (void *)root);
}

static bool start_at_roots(struct search *search, enum root_kind kind)
{
    vector_for_each (root, &search->trails->graph->roots) {
        if (root->kind == kind && !reach_root(search, root))
            return false;
    }
    return expand(search);
}

/* A module's __dict__ is no step of a path, so true modules get a step's start on any other object
 * in sys.modules. */
static bool start_at_modules(struct search *search)
{
    struct trails *trails = search->trails;
    vector_for_each (root, &trails->graph->roots) {
        struct object module;
        if (root->kind == ROOT_MODULE &&
            object_open(trails->graph->heap->python, root->object, &module) &&
            module.type->kind == &module_kind && !reach_root(search, root))
            return false;
    }
    for (uint32_t count = trails->reached; search->expanded < count;) {
        if (!follow_edges(search, trails->order[search->expanded++]))
            return false;
    }
    return start_at_roots(search, ROOT_MODULE);
}

static bool start_at_surplus(struct search *search)
{
    const struct graph *graph = search->trails->graph;
    for (object_id id = 1; search->missing && id <= graph->links.count; id++) {
        if (graph->surplus[id] > 0 && !is_reached(search->trails, id))
            reach(search, id, id);
    }
    return expand(search);
}

static bool start_at(struct search *search, object_id id)
{
    if (!is_reached(search->trails, id))
        reach(search, id, id);
    return expand(search);
}

/* What a survivor holds survives too, so only the rest is garbage. */
static bool start_at_cycles(struct search *search, const id_list *wanted)
{
    struct trails *trails = search->trails;
    const id_list *order = &trails->cycles.components.order;
    if (!search->missing)
        return true;
    vector_for_each (id, wanted)
        trails->holder[*id] = is_reached(trails, *id) ? trails->holder[*id] : NO_OBJECT;
    if (!cycles_find(trails->graph, trails->holder, &trails->cycles))
        return false;
    vector_for_each (survivor, &trails->cycles.survivors) {
        if (!is_reached(trails, survivor->id) &&
            !(address_map_put(&trails->survivors, survivor->id, survivor) &&
              start_at(search, survivor->id)))
            return false;
    }
    for (size_t i = order->count; i--;) {
        if (!start_at(search, order->items[i]))
            return false;
    }
    return true;
}

bool trails_find(const struct graph *graph, const id_list *wanted, struct trails *trails)
{
    struct search search = {.trails = trails, .avoided = EDGE_OBSCURE | EDGE_INFERRED};
    trails->graph = graph;
    if (!(trails->holder = flat_array(graph->links.count, sizeof *trails->holder)) ||
        !(trails->order = flat_array(graph->links.count, sizeof *trails->order)))
        return false;
    vector_for_each (id, wanted) {
        search.missing += trails->holder[*id] != WANTED;
        trails->holder[*id] = WANTED;
    }
    bool found = start_at_modules(&search) && start_at_roots(&search, ROOT_LOCAL) &&
                 allow_edges(&search, EDGE_OBSCURE) && start_at_roots(&search, ROOT_THREAD) &&
                 start_at_roots(&search, ROOT_INTERPRETER) && allow_edges(&search, EDGE_INFERRED) &&
                 start_at_surplus(&search) && start_at_cycles(&search, wanted);
    vector_free(&search.held_back);
    return found;
}

void trails_free(struct trails *trails)
{
    free(trails->holder);
    free(trails->order);
    address_map_free(&trails->named_roots);
    cycles_free(&trails->cycles);
    address_map_free(&trails->survivors);
}

bool trails_trace_cycle(const struct trails *trails, object_id root, id_list *chain)
{
    const struct survivor *survivor = address_map_get(&trails->survivors, root);
    return cycles_trace(trails->graph, &trails->cycles, root, survivor ? survivor->next : NO_OBJECT,
                        chain);
}

struct root trails_root(const struct trails *trails, object_id id)
{
    struct heap *heap = trails->graph->heap;
    const struct root *named = address_map_get(&trails->named_roots, id);
    const struct survivor *survivor = address_map_get(&trails->survivors, id);
    struct root root = {.kind = ROOT_C, .object = object_set_address(heap->objects, id)};
    struct view header;
    if (named)
        return *named;
    if (trails->graph->surplus[id] <= 0)
        root.kind = survivor ? survivor->kind : ROOT_GARBAGE;
    if (heap_is_static(heap, root.object) ||
        (read_view(heap->python, root.object, heap->python->layout->object.shape, &header) &&
         refcount_of(heap->python, header).immortal))
        root.kind = ROOT_STATIC;
    return root;
}
