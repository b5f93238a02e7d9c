#include "heap/graph/graph_walk.h"

bool graph_walk_objects(struct heap *heap, const char *stage, heap_visit *visit, void *context)
{
    const struct progress *progress = target_progress(heap->python->target);
    size_t count = heap->objects->tiles.count;
    for (size_t i = 0; i < count; i++) {
        if (!progress_report(progress, stage, i, count) ||
            !heap_visit_tile(heap->workers, i, visit, context))
            return false;
    }
    return true;
}

/* The graph keeps a holder's edges in the order of its references, so one pass pairs them. */
struct pairing {
    const struct digraph *links;
    const struct heap_object *holder;
    uint32_t at;
    edge_visit *visit;
    void *context;
};

static uint32_t skip_dropped(const struct digraph *links, uint32_t at)
{
    while (at && !edge_target(links->edges[at]))
        at = digraph_next(links, at);
    return at;
}

static bool pair(struct reference_visitor *visitor, const struct reference *reference)
{
    struct pairing *pairing = visitor->context;
    if (!pairing->at)
        return true;
    uint32_t edge = pairing->links->edges[pairing->at];
    bool is_of_its_kind = edge & EDGE_INFERRED ? reference->kind == REFERENCE_INFERRED
                                               : reference_is_counted(reference);
    if (!is_of_its_kind ||
        object_set_id(visitor->worker->heap->objects, reference->target) != edge_target(edge))
        return true;
    pairing->at = skip_dropped(pairing->links, digraph_next(pairing->links, pairing->at));
    return pairing->visit(pairing->context, pairing->holder, reference, edge_target(edge));
}

bool graph_walk_edges(const struct graph *graph, const struct heap_object *holder,
                      edge_visit *visit, void *context)
{
    const struct digraph *links = &graph->links;
    struct pairing pairing = {links, holder, skip_dropped(links, links->first[holder->id]), visit,
                              context};
    struct reference_visitor visitor = {pair, graph->heap->workers, &pairing, false};
    if (pairing.at && !references_visit(holder, &visitor))
        return false;
    return !pairing.at ||
           fail_at(ERROR_CORRUPT, holder->object.address,
                   "the object at " ADDRESS " could not be read again", holder->object.address);
}

uint32_t graph_walk_count_edges(const struct graph *graph, object_id holder)
{
    uint32_t count = 0;
    digraph_for_each_edge (at, &graph->links, holder)
        count += edge_target(graph->links.edges[at]) != NO_OBJECT;
    return count;
}
