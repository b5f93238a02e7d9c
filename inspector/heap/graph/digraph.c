#include "heap/graph/digraph.h"

#include "base/error.h"

/* The last start of a series of floods lies in a component that no earlier flood came into. */
bool digraph_list_sources(const struct digraph *graph, const uint32_t *reached, id_list *sources)
{
    CLEANUP(free_pointer) bool *flooded = calloc((size_t)graph->count + 1, sizeof *flooded);
    CLEANUP(vector_free) id_list pending = {0};
    if (!flooded)
        return fail_no_memory();
    flooded[NO_OBJECT] = true;
    for (object_id start = 1; start <= graph->count; start++) {
        if (reached[start] || flooded[start])
            continue;
        flooded[start] = true;
        if (!vector_push(sources, start) || !vector_push(&pending, start))
            return false;
        while (pending.count) {
            object_id id = pending.items[--pending.count];
            digraph_for_each_edge (at, graph, id) {
                object_id target = edge_target(graph->edges[at]);
                if (!reached[target] && !flooded[target] && !vector_push(&pending, target))
                    return false;
                flooded[target] = true;
            }
        }
    }
    for (size_t i = 0; i < sources->count / 2; i++) {
        object_id last = sources->items[sources->count - 1 - i];
        sources->items[sources->count - 1 - i] = sources->items[i];
        sources->items[i] = last;
    }
    return true;
}
