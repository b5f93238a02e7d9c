#include "heap/audit/leaks.h"

#include "heap/audit/pointer_count.h"
#include "heap/holders/cycles.h"
#include "heap/size.h"

/* How an object was reached. A mark is only ever replaced by a later one in this list. */
enum mark {
    MARK_NONE,
    MARK_BEHIND_SURPLUS, /* reached from an object whose count has a surplus */
    MARK_IN_USE,
};

struct marking {
    const struct graph *graph;
    uint32_t *marks; /* by id */
    id_list pending;
    struct cycles cycles;
    pointer_count_list counts;
};

static void marking_free(struct marking *marking)
{
    free(marking->marks);
    vector_free(&marking->pending);
    cycles_free(&marking->cycles);
    vector_free(&marking->counts);
}

static bool raise_mark(struct marking *marking, object_id id, enum mark mark)
{
    if (!id || marking->marks[id] >= mark)
        return true;
    marking->marks[id] = mark;
    return vector_push(&marking->pending, id);
}

static bool mark_from(struct marking *marking, object_id id, enum mark mark)
{
    const struct digraph *links = &marking->graph->links;
    if (!raise_mark(marking, id, mark))
        return false;
    while (marking->pending.count) {
        object_id holder = marking->pending.items[--marking->pending.count];
        digraph_for_each_edge (at, links, holder) {
            if (!raise_mark(marking, edge_target(links->edges[at]), mark))
                return false;
        }
    }
    return true;
}

static bool has_edge(const struct graph *graph, object_id id, uint32_t flags)
{
    digraph_for_each_edge (at, &graph->links, id) {
        uint32_t edge = graph->links.edges[at];
        if (edge_target(edge) && (edge & flags) == flags)
            return true;
    }
    return false;
}

static bool has_excess(const struct graph *graph, object_id id)
{
    return graph->surplus[id] > 0 ||
           (graph_is_inferred_target(graph, id) && graph_is_pointed_back(graph, id));
}

static bool mark_from_graph(struct marking *marking)
{
    const struct graph *graph = marking->graph;
    struct heap *heap = graph->heap;
    vector_for_each (root, &graph->roots) {
        if (!mark_from(marking, object_set_id(heap->objects, root->object), MARK_IN_USE))
            return false;
    }
    for (object_id id = 1; id <= heap->objects->count; id++) {
        struct heap_object found;
        if (graph->surplus[id] <= 0 || marking->marks[id] == MARK_IN_USE)
            continue;
        if (!heap_object_by_id(heap, id, &found))
            return false;
        bool is_lasting = heap_refcount(heap->python, &found).immortal ||
                          heap_is_static(heap, found.object.address);
        if (!mark_from(marking, id, is_lasting ? MARK_IN_USE : MARK_BEHIND_SURPLUS))
            return false;
    }
    return true;
}

/* Lists the objects that C code may hold: those with a surplus, or with inferred edges. */
static bool list_suspects(struct marking *marking, bool with_reachable)
{
    const struct graph *graph = marking->graph;
    struct heap *heap = graph->heap;
    for (object_id id = 1; id <= heap->objects->count; id++) {
        struct heap_object found;
        bool is_in_use = marking->marks[id] == MARK_IN_USE;
        if (is_in_use ? !(with_reachable && has_excess(graph, id))
                      : graph->surplus[id] <= 0 && !graph_is_inferred_target(graph, id) &&
                            !has_edge(graph, id, EDGE_INFERRED))
            continue;
        if (!heap_object_by_id(heap, id, &found))
            return false;
        struct refcount refcount = heap_refcount(heap->python, &found);
        /* C code refers to a static type by its name, and needs no pointer to it. */
        if (is_in_use && (refcount.immortal || refcount.deferred ||
                          (is_class(found.object) && heap_is_static(heap, found.object.address))))
            continue;
        if (!vector_push(&marking->counts, (struct pointer_count){.id = id}))
            return false;
    }
    return true;
}

/* C code that shares an object's block may use the references in that block. */
static bool mark_from_c(struct marking *marking)
{
    const struct graph *graph = marking->graph;
    vector_for_each (count, &marking->counts) {
        bool may_be_held =
            graph->surplus[count->id] > 0 || graph_is_inferred_target(graph, count->id);
        if (may_be_held && count->owners && !mark_from(marking, count->id, MARK_IN_USE))
            return false;
        digraph_for_each_edge (at, &graph->links, count->id) {
            uint32_t edge = graph->links.edges[at];
            if (count->to_blocks && edge & EDGE_INFERRED &&
                !mark_from(marking, edge_target(edge), MARK_IN_USE))
                return false;
        }
    }
    return true;
}

static bool list_excesses(const struct marking *marking, struct leaks *leaks)
{
    const struct graph *graph = marking->graph;
    vector_for_each (count, &marking->counts) {
        struct heap_object found;
        if (!has_excess(graph, count->id))
            continue;
        if (!heap_object_by_id(graph->heap, count->id, &found))
            return false;
        bool points_back = graph_is_pointed_back(graph, count->id);
        struct excess excess = {found.object.address, class_address_of(graph->heap->python, &found),
                                .references = graph_surplus(graph, count->id) + points_back};
        int64_t explained = (int64_t)count->owners + (points_back && count->to_blocks);
        excess.unexplained = excess.references > explained ? excess.references - explained : 0;
        excess.references -= (int64_t)min_u64(count->from_objects, (uint64_t)excess.references);
        bool is_leaked = graph->surplus[count->id] > 0 && marking->marks[count->id] != MARK_IN_USE;
        if (!vector_push(&leaks->excesses, excess) ||
            (is_leaked && !vector_push(&leaks->of[LEAK_COUNT].objects,
                                       (struct leak){excess.object, excess.class})))
            return false;
    }
    return true;
}

static bool list_cycles(const struct marking *marking, struct leak_list *list)
{
    struct heap *heap = marking->graph->heap;
    const struct components *components = &marking->cycles.components;
    CLEANUP(address_map_free) struct address_map types = {0}; /* by component */
    vector_for_each (survivor, &marking->cycles.survivors) {
        if (survivor->obstacle == OBSTACLE_NO_TRAVERSE && !marking->marks[survivor->id] &&
            !address_map_put(&types, components->number[survivor->id], (void *)survivor->type))
            return false;
    }
    vector_for_each (id, &components->order) {
        const struct type *type = address_map_get(&types, components->number[*id]);
        struct heap_object found;
        if (type && !graph_is_block(marking->graph, *id) &&
            !(heap_object_by_id(heap, *id, &found) &&
              (!type_extends(found.object.type, type->address) ||
               vector_push(&list->objects,
                           (struct leak){found.object.address, found.object.type->address}))))
            return false;
    }
    return true;
}

bool leak_list_tally(struct heap *heap, struct leak_list *list)
{
    tally_list *classes = &list->classes;
    classes->count = 0;
    vector_sort_by_two(&list->objects, class, object);
    vector_for_each (leak, &list->objects) {
        struct heap_object found;
        uint64_t bytes = 0;
        bool is_first = !classes->count || classes->items[classes->count - 1].class != leak->class;
        if (!heap_object_open(heap->workers, leak->object, &found) ||
            !size_of_object(heap->workers, &found, &bytes) ||
            (is_first && !vector_push(classes, (struct tally){.class = leak->class})))
            return false;
        classes->items[classes->count - 1].count++;
        classes->items[classes->count - 1].bytes += (int64_t)bytes;
    }
    tally_list_merge(classes);
    return true;
}

bool leaks_find(const struct graph *graph, bool with_reachable, struct leaks *leaks)
{
    struct heap *heap = leaks->heap = graph->heap;
    CLEANUP(marking_free) struct marking marking = {.graph = graph};
    return (marking.marks = flat_array(graph->links.count, sizeof *marking.marks)) &&
           mark_from_graph(&marking) && cycles_find(graph, marking.marks, &marking.cycles) &&
           list_suspects(&marking, with_reachable) && pointer_counts_take(graph, &marking.counts) &&
           mark_from_c(&marking) && list_excesses(&marking, leaks) &&
           list_cycles(&marking, &leaks->of[LEAK_CYCLE]) &&
           leak_list_tally(heap, &leaks->of[LEAK_COUNT]) &&
           leak_list_tally(heap, &leaks->of[LEAK_CYCLE]);
}

void leaks_free(struct leaks *leaks)
{
    for (size_t kind = 0; kind < LEAK_KINDS; kind++) {
        vector_free(&leaks->of[kind].objects);
        vector_free(&leaks->of[kind].classes);
    }
    vector_free(&leaks->excesses);
}
