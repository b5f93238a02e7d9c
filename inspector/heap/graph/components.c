/* Gabow's path-based algorithm, without recursion. */
#include "heap/graph/components.h"

/* This bit marks a component's number. Without it, the number is a position in `open`, from 1. */
#define CLOSED (UINT32_C(1) << 31)

struct visit {
    object_id id;
    uint32_t next_edge;
};

struct search {
    const struct digraph *graph;
    struct components *components;
    VECTOR(struct visit) path;
    id_list open;            /* visited, and in no component yet */
    VECTOR(uint32_t) bounds; /* the positions in `open` at which a component may start */
};

static void search_free(struct search *search)
{
    vector_free(&search->path);
    vector_free(&search->open);
    vector_free(&search->bounds);
}

static bool enter(struct search *search, object_id id)
{
    uint32_t position = search->components->number[id] = (uint32_t)search->open.count + 1;
    return vector_push(&search->open, id) && vector_push(&search->bounds, position) &&
           vector_push(&search->path, (struct visit){id, search->graph->first[id]});
}

static bool leave(struct search *search)
{
    struct components *components = search->components;
    object_id id = search->path.items[--search->path.count].id;
    uint32_t position = components->number[id];
    if (search->bounds.items[search->bounds.count - 1] != position)
        return true;
    search->bounds.count--;
    while (search->open.count >= position) {
        object_id member = search->open.items[--search->open.count];
        components->number[member] = CLOSED | id;
        if (!vector_push(&components->order, member))
            return false;
    }
    return true;
}

static bool advance(struct search *search, const uint32_t *reached)
{
    struct visit *visit = &search->path.items[search->path.count - 1];
    if (!visit->next_edge)
        return leave(search);
    object_id target = edge_target(search->graph->edges[visit->next_edge]);
    visit->next_edge = digraph_next(search->graph, visit->next_edge);
    if (!target || reached[target])
        return true;
    uint32_t number = search->components->number[target];
    if (!number)
        return enter(search, target);
    while (search->bounds.items[search->bounds.count - 1] > number)
        search->bounds.count--;
    return true;
}

bool components_find(const struct digraph *graph, const uint32_t *reached,
                     struct components *components)
{
    CLEANUP(search_free) struct search search = {.graph = graph, .components = components};
    if (!(components->number = sparse_array(graph->count, sizeof *components->number)))
        return false;
    for (object_id id = 1; id <= graph->count; id++) {
        if (!reached[id] && !components->number[id] && !enter(&search, id))
            return false;
        while (search.path.count) {
            if (!advance(&search, reached))
                return false;
        }
    }
    return true;
}

void components_free(struct components *components)
{
    free(components->number);
    vector_free(&components->order);
}
