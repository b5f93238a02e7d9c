/*
 * A node's set is the intersection, over its holders, of each holder's set and own group. A search
 * gives each node the set of the first path to it. Other paths can only shrink that set, and a node
 * whose set has shrunk is expanded again.
 */
#include "heap/groups/group_dominators.h"

#include "heap/holders/cycles.h"

enum {
    REPORT_EVERY = 1 << 20
};

/* In `by_id`, this bit marks a node that waits to be expanded. */
#define PENDING (UINT32_C(1) << 31)

struct solver {
    const struct membership *membership;
    const struct digraph *links;
    struct group_sets *sets;
    group_set *by_id;
    object_id *order; /* the reached nodes that have edges */
    uint32_t queued;
    uint32_t expanded;
    uint32_t reached;
    id_list shrunk; /* these go first, so that few nodes inherit a set that is too large */
};

static void solver_free(struct solver *solver)
{
    free(solver->order);
    vector_free(&solver->shrunk);
}

static bool shrink(struct solver *solver, object_id id, group_set set)
{
    group_set known = solver->by_id[id] & ~PENDING;
    bool is_pending = solver->by_id[id] & PENDING;
    set = group_set_intersect(solver->sets, known, set);
    if (!set || set == known)
        return set != NO_SET;
    solver->by_id[id] = solver->links->first[id] ? set | PENDING : set;
    return is_pending || !solver->links->first[id] || vector_push(&solver->shrunk, id);
}

/* Records that a path with the groups of `set` leads to the node. */
static inline bool reach(struct solver *solver, object_id id, group_set set)
{
    group_set known = solver->by_id[id] & ~PENDING;
    if (known)
        return known == set || known == EMPTY_SET || shrink(solver, id, set);
    solver->reached++;
    if (solver->links->first[id]) {
        solver->order[solver->queued++] = id;
        set |= PENDING;
    }
    solver->by_id[id] = set;
    return true;
}

static inline group_set with_group(struct solver *solver, group_set set, uint32_t group)
{
    return group == NO_GROUP ? set : group_set_add(solver->sets, set, group);
}

static inline bool expand_node(struct solver *solver, object_id id)
{
    const struct digraph *links = solver->links;
    group_set exact =
        with_group(solver, solver->by_id[id] &= ~PENDING, solver->membership->by_id[id]);
    if (!exact)
        return false;
    digraph_for_each_edge (at, links, id) {
        uint32_t edge = links->edges[at];
        group_set set = with_group(solver, exact, edge & EDGE_INFERRED ? INFERRED_GROUP : NO_GROUP);
        if (!set || !reach(solver, edge_target(edge), set))
            return false;
    }
    return true;
}

static bool expand(struct solver *solver)
{
    const struct progress *progress =
        target_progress(solver->membership->graph->heap->python->target);
    for (uint64_t step = 1; solver->shrunk.count || solver->expanded < solver->queued; step++) {
        object_id id = solver->shrunk.count ? solver->shrunk.items[--solver->shrunk.count]
                                            : solver->order[solver->expanded++];
        if (!expand_node(solver, id) ||
            (step % REPORT_EVERY == 0 &&
             !progress_report(progress, "measuring groups", solver->reached, solver->links->count)))
            return false;
    }
    return true;
}

/* A root that its object's count leaves out stands for a reference that a frame object holds. That
 * frame may be in another group than its thread, so the root must not count as a path of its own.
 */
static bool start_at_roots(struct solver *solver)
{
    const struct membership *membership = solver->membership;
    vector_for_each (root, &membership->roots) {
        object_id id = object_set_id(membership->graph->heap->objects, root->object);
        uint32_t group = membership->by_root[root - membership->roots.items];
        bool is_path = root->kind != ROOT_MODULE && (root->is_counted || group == NO_GROUP);
        group_set set = with_group(solver, EMPTY_SET, group);
        if (!set || (is_path && !reach(solver, id, set)))
            return false;
    }
    vector_for_each (id, &membership->exempt) {
        if (!reach(solver, *id, EMPTY_SET))
            return false;
    }
    return true;
}

/* Starts at the objects with more references than edges, roots and operands explain. */
static bool start_at_surplus(struct solver *solver)
{
    const struct membership *membership = solver->membership;
    const struct graph *graph = membership->graph;
    CLEANUP(free_pointer) int8_t *operands = sparse_array(graph->links.count, sizeof *operands);
    if (!operands)
        return false;
    for (size_t i = graph->roots.count; i < membership->roots.count; i++) {
        object_id id = object_set_id(graph->heap->objects, membership->roots.items[i].object);
        if (operands[id] < INT8_MAX - 1) /* a clamped surplus is never explained */
            operands[id]++;
    }
    for (object_id id = 1; id <= graph->links.count; id++) {
        if (graph->surplus[id] > 0 && graph->surplus[id] > operands[id] &&
            !reach(solver, id, EMPTY_SET))
            return false;
    }
    return true;
}

static bool start_at(struct solver *solver, object_id id, group_set set)
{
    return solver->by_id[id] || (reach(solver, id, set) && expand(solver));
}

/* A cycle has no first node. It is entered at a node of a specific group if it has one, so that an
 * instance retains its own containers, and not the reverse. */
static object_id entrance_of(const struct solver *solver, const struct components *components,
                             size_t last)
{
    const struct membership *membership = solver->membership;
    const object_id *order = components->order.items;
    for (size_t i = last + 1;
         i-- && components->number[order[i]] == components->number[order[last]];) {
        if (!membership->groups.items[membership->by_id[order[i]]]->is_generic)
            return order[i];
    }
    return order[last];
}

/* What a survivor holds survives too, so only the rest is garbage. */
static bool start_at_cycles(struct solver *solver)
{
    CLEANUP(cycles_free) struct cycles cycles = {0};
    const id_list *order = &cycles.components.order;
    group_set garbage = group_set_add(solver->sets, EMPTY_SET, GARBAGE_GROUP);
    if (!garbage || !cycles_find(solver->membership->graph, solver->by_id, &cycles))
        return false;
    vector_for_each (survivor, &cycles.survivors) {
        if (!start_at(solver, survivor->id, EMPTY_SET))
            return false;
    }
    for (size_t i = order->count; i--;) {
        if (!solver->by_id[order->items[i]] &&
            !start_at(solver, entrance_of(solver, &cycles.components, i), garbage))
            return false;
    }
    return true;
}

bool group_dominators_find(const struct membership *membership, struct group_dominators *dominators)
{
    const struct digraph *links = &membership->graph->links;
    CLEANUP(solver_free)
    struct solver solver = {.membership = membership, .links = links, .sets = &dominators->sets};
    dominators->membership = membership;
    if (!group_sets_start(solver.sets, membership->groups.count) ||
        !(solver.by_id = dominators->by_id = flat_array(links->count, sizeof *solver.by_id)) ||
        !(solver.order = flat_array(links->count, sizeof *solver.order)))
        return false;
    solver.by_id[NO_OBJECT] = EMPTY_SET; /* where dropped edges lead */
    return start_at_roots(&solver) && start_at_surplus(&solver) && expand(&solver) &&
           (solver.reached == links->count || start_at_cycles(&solver));
}

void group_dominators_free(struct group_dominators *dominators)
{
    group_sets_free(&dominators->sets);
    free(dominators->by_id);
}
