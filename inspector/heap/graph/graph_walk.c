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

bool graph_walk_nodes(const struct graph *graph, const char *stage, heap_visit *visit,
                      void *context)
{
    if (!graph_walk_objects(graph->heap, stage, visit, context))
        return false;
    for (object_id id = graph->native->first_id; id <= graph->links.count; id++) {
        struct heap_object found;
        if (!graph_open_node(graph, id, &found) || !visit(graph->heap->workers, &found, context))
            return false;
    }
    return true;
}

/* The graph keeps a holder's edges in the order of its references, so one pass pairs them. */
struct pairing {
    const struct graph *graph;
    const struct heap_object *holder;
    uint32_t at;
    edge_visit *visit;
    void *context;
};

/* Skips the dropped edges, and those to blocks, which have no reference to pair with. */
static uint32_t skip_unpaired(const struct graph *graph, uint32_t at)
{
    const struct digraph *links = &graph->links;
    while (at &&
           (!edge_target(links->edges[at]) || graph_is_block(graph, edge_target(links->edges[at]))))
        at = digraph_next(links, at);
    return at;
}

static bool pair(struct reference_visitor *visitor, const struct reference *reference)
{
    struct pairing *pairing = visitor->context;
    if (!pairing->at)
        return true;
    uint32_t edge = pairing->graph->links.edges[pairing->at];
    bool is_of_its_kind = edge & EDGE_INFERRED ? reference->kind == REFERENCE_INFERRED
                                               : reference_is_counted(reference);
    if (!is_of_its_kind ||
        object_set_id(visitor->worker->heap->objects, reference->target) != edge_target(edge))
        return true;
    pairing->at = skip_unpaired(pairing->graph, digraph_next(&pairing->graph->links, pairing->at));
    return pairing->visit(pairing->context, pairing->holder, reference, edge_target(edge));
}

bool graph_walk_native_edges(const struct graph *graph, const struct heap_object *holder,
                             edge_visit *visit, void *context)
{
    const struct native_block *block = graph_block(graph, holder->id);
    if (!block && !profile_is_opaque(holder->profile))
        return true;
    native_for_each_pointer(pointer, graph->native, holder->id)
    {
        if (pointer->is_edge &&
            !visit(context, holder,
                   &(struct reference){REFERENCE_INFERRED, graph_address(graph, pointer->target),
                                       pointer->location,
                                       .is_in_plain_block = block && !block->class},
                   pointer->target))
            return false;
    }
    return true;
}

bool graph_walk_edges(const struct graph *graph, const struct heap_object *holder,
                      edge_visit *visit, void *context)
{
    uint32_t first = graph_is_block(graph, holder->id) ? 0 : graph->links.first[holder->id];
    struct pairing pairing = {graph, holder, skip_unpaired(graph, first), visit, context};
    struct reference_visitor visitor = {pair, graph->heap->workers, &pairing, false};
    if (pairing.at && !references_visit(holder, &visitor))
        return false;
    if (pairing.at)
        return fail_at(ERROR_CORRUPT, holder->object.address,
                       "the object at " ADDRESS " could not be read again", holder->object.address);
    return graph_walk_native_edges(graph, holder, visit, context);
}

uint32_t graph_walk_count_edges(const struct graph *graph, object_id holder)
{
    uint32_t count = 0;
    digraph_for_each_edge (at, &graph->links, holder)
        count += edge_target(graph->links.edges[at]) != NO_OBJECT;
    return count;
}
