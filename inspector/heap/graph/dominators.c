/*
 * The semi-NCA algorithm of Georgiadis, Tarjan and Werneck, without recursion. Ranks are the order
 * of a depth-first search. Jump pointers keep its last step from being quadratic on long chains.
 */
#include "heap/graph/dominators.h"

enum {
    REPORT_EVERY = 1 << 20
};

/* All by rank. The two scratch arrays change their meaning with each step, which halves the room.
 */
struct solver {
    const struct digraph *graph;
    const struct progress *progress;
    uint32_t *rank;
    uint32_t *parent;
    uint32_t *semi;
    uint32_t *scratch[2];
    uint32_t *predecessors; /* only those of a higher rank: the search deals with the others */
    uint32_t predecessor_count;
    uint32_t ranked;
};

static void solver_free(struct solver *solver)
{
    free(solver->semi);
    free(solver->scratch[0]);
    free(solver->scratch[1]);
    free(solver->predecessors);
}

static inline bool may_go_on(const struct solver *solver, unsigned step, uint32_t done)
{
    uint64_t count = solver->graph->count;
    return done % REPORT_EVERY ||
           progress_report(solver->progress, "finding dominators", step * count + done, 4 * count);
}

static bool search_from(struct solver *solver, object_id root)
{
    const struct digraph *graph = solver->graph;
    uint32_t *next_edge = solver->scratch[0];
    uint32_t *predecessor_counts = solver->scratch[1];
    if (solver->rank[root]) {
        solver->semi[solver->rank[root]] = 0;
        return true;
    }
    uint32_t node = solver->rank[root] = ++solver->ranked;
    for (uint32_t at = graph->first[root]; node;) {
        if (!at) {
            node = solver->parent[node];
            at = next_edge[node];
            continue;
        }
        object_id target = edge_target(graph->edges[at]);
        uint32_t known = solver->rank[target];
        at = digraph_next(graph, at);
        if (known > node) {
            solver->semi[known] = (uint32_t)min_u64(solver->semi[known], node);
        } else if (known) {
            predecessor_counts[known] += known < node;
        } else if (target) {
            uint32_t child = solver->rank[target] = ++solver->ranked;
            solver->parent[child] = solver->semi[child] = node;
            next_edge[node] = at;
            node = child;
            at = graph->first[target];
            if (!may_go_on(solver, 0, child))
                return false;
        }
    }
    return true;
}

static bool search(struct solver *solver, const id_list *roots)
{
    CLEANUP(vector_free) id_list sources = {0};
    vector_for_each (root, roots) {
        if (!search_from(solver, *root))
            return false;
    }
    if (solver->ranked < solver->graph->count &&
        !digraph_list_sources(solver->graph, solver->rank, &sources))
        return false;
    vector_for_each (source, &sources) {
        if (!solver->rank[*source] && !search_from(solver, *source))
            return false;
    }
    return true;
}

/* A root needs none, and roots such as None have the most. */
static bool list_predecessors(struct solver *solver)
{
    const struct digraph *graph = solver->graph;
    uint32_t *starts = solver->scratch[0];
    for (uint32_t node = 1; node <= graph->count; node++) {
        solver->predecessor_count += solver->semi[node] ? solver->scratch[1][node] : 0;
        starts[node] = solver->predecessor_count;
    }
    solver->predecessors = flat_array(solver->predecessor_count, sizeof *solver->predecessors);
    if (!solver->predecessors)
        return false;
    for (object_id id = 1; id <= graph->count; id++) {
        digraph_for_each_edge (at, graph, id) {
            uint32_t target = solver->rank[edge_target(graph->edges[at])];
            if (target < solver->rank[id] && solver->semi[target])
                solver->predecessors[--starts[target]] = solver->rank[id];
        }
        if (!may_go_on(solver, 1, id))
            return false;
    }
    return true;
}

/* The least semidominator from the node up to the last ancestor above `limit`. Halves that path. */
static inline uint32_t least_above(uint32_t *ancestor, uint32_t *least, uint32_t node,
                                   uint32_t limit)
{
    uint32_t found = UINT32_MAX;
    for (; node > limit; node = ancestor[node]) {
        uint32_t above = ancestor[node];
        if (above > limit) {
            least[node] = (uint32_t)min_u64(least[node], least[above]);
            ancestor[node] = ancestor[above];
        }
        found = (uint32_t)min_u64(found, least[node]);
    }
    return found;
}

static bool find_semidominators(struct solver *solver)
{
    uint32_t *least = solver->scratch[0]; /* until a node's turn, where its predecessors start */
    uint32_t *ancestor = solver->scratch[1];
    uint32_t at = solver->predecessor_count;
    for (uint32_t node = solver->graph->count; node; node--) {
        uint32_t semi = solver->semi[node];
        while (at > least[node])
            semi = (uint32_t)min_u64(
                semi, least_above(ancestor, least, solver->predecessors[--at], node));
        least[node] = solver->semi[node] = semi;
        ancestor[node] = solver->parent[node];
        if (!may_go_on(solver, 2, solver->graph->count - node + 1))
            return false;
    }
    return true;
}

/* Each parent becomes the nearest dominator of that parent that is not below the semidominator. */
static bool find_dominators(struct solver *solver)
{
    uint32_t *dominator = solver->parent;
    uint32_t *jump = solver->scratch[0];
    uint32_t *depth = solver->scratch[1];
    jump[0] = depth[0] = 0;
    for (uint32_t node = 1; node <= solver->graph->count; node++) {
        uint32_t semi = solver->semi[node];
        uint32_t above = dominator[node];
        while (above > semi)
            above = jump[above] >= semi ? jump[above] : dominator[above];
        uint32_t far = jump[above];
        dominator[node] = above;
        depth[node] = depth[above] + 1;
        jump[node] = depth[above] - depth[far] == depth[far] - depth[jump[far]] ? jump[far] : above;
        if (!may_go_on(solver, 3, node))
            return false;
    }
    return true;
}

bool dominators_find(const struct digraph *graph, const id_list *roots,
                     const struct progress *progress, struct dominators *tree)
{
    CLEANUP(solver_free) struct solver solver = {.graph = graph, .progress = progress};
    uint32_t **arrays[] = {&tree->rank, &tree->dominator, &solver.semi, &solver.scratch[0],
                           &solver.scratch[1]};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        if (!(*arrays[i] = flat_array(graph->count, sizeof(uint32_t))))
            return false;
    }
    solver.rank = tree->rank;
    solver.parent = tree->dominator;
    if (!search(&solver, roots) || !list_predecessors(&solver) || !find_semidominators(&solver) ||
        !find_dominators(&solver))
        return false;

    tree->id = solver.semi;
    solver.semi = NULL;
    for (object_id id = 0; id <= graph->count; id++)
        tree->id[tree->rank[id]] = id;
    return true;
}

void dominators_free(struct dominators *tree)
{
    free(tree->rank);
    free(tree->id);
    free(tree->dominator);
}
