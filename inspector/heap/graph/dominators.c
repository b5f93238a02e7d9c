/*
 * The semi-NCA algorithm of Georgiadis, Tarjan and Werneck, without recursion. Ranks are the order
 * of a depth-first search. Jump pointers keep its last step from being quadratic on long chains.
 */
#include "heap/graph/dominators.h"

#include "heap/graph/components.h"

enum {
    REPORT_EVERY = 1 << 20
};

struct solver {
    const struct digraph *graph;
    const struct progress *progress;
    uint32_t *rank; /* by id */
    uint32_t ranked;
    uint32_t leaf_count;

    /* These arrays are by rank. Each step reuses the scratch arrays, which halves the memory. */
    object_id *id;
    bool *has_back_edge; /* the node has an edge that needs a second pass */
    uint32_t *parent;
    uint32_t *semi;
    uint32_t *scratch[2];

    uint32_t *predecessors; /* only those of a higher rank; the search handles others */
    uint32_t predecessor_count;
};

static void solver_free(struct solver *solver)
{
    free(solver->has_back_edge);
    free(solver->semi);
    free(solver->scratch[0]);
    free(solver->scratch[1]);
    free(solver->predecessors);
}

static inline bool report_progress(const struct solver *solver, unsigned step, uint32_t done)
{
    uint64_t count = solver->graph->count;
    return done % REPORT_EVERY ||
           progress_report(solver->progress, "finding dominators", step * count + done, 3 * count);
}

static inline void attach_leaf(struct solver *solver, object_id leaf, uint32_t node)
{
    solver->leaf_count += !solver->rank[leaf];
    solver->rank[leaf] = LEAF_MARK | node;
}

/* Handles an edge to a visited node, and returns whether it needs a second pass. An edge to a root
 * never does, and roots such as None have the most. */
static inline bool revisit(struct solver *solver, uint32_t node, uint32_t known)
{
    if (known & LEAF_MARK)
        return known != LEAF_MARK && known != (LEAF_MARK | node);
    if (known > node)
        solver->semi[known] = (uint32_t)min_u64(solver->semi[known], node);
    if (known >= node || !solver->semi[known])
        return false;
    solver->scratch[1][known]++; /* counts the predecessors */
    return true;
}

static bool search_from(struct solver *solver, object_id root)
{
    const struct digraph *graph = solver->graph;
    uint32_t *next_edge = solver->scratch[0];
    if (!graph->first[root]) {
        attach_leaf(solver, root, 0);
        return true;
    }
    if (solver->rank[root]) {
        solver->semi[solver->rank[root]] = 0;
        return true;
    }
    uint32_t node = solver->rank[root] = ++solver->ranked;
    solver->id[node] = root;
    for (uint32_t at = graph->first[root]; node;) {
        if (!at) {
            node = solver->parent[node];
            at = next_edge[node];
            continue;
        }
        object_id target = edge_target(graph->edges[at]);
        at = digraph_next(graph, at);
        if (solver->rank[target]) {
            if (revisit(solver, node, solver->rank[target]))
                solver->has_back_edge[node] = true;
        } else if (!graph->first[target]) {
            attach_leaf(solver, target, node);
        } else {
            uint32_t child = solver->rank[target] = ++solver->ranked;
            solver->id[child] = target;
            solver->parent[child] = solver->semi[child] = node;
            next_edge[node] = at;
            node = child;
            at = graph->first[target];
            if (!report_progress(solver, 0, child))
                return false;
        }
    }
    return true;
}

static bool search(struct solver *solver, const id_list *roots)
{
    const struct digraph *graph = solver->graph;
    CLEANUP(components_free) struct components unreached = {0};
    solver->rank[NO_OBJECT] = LEAF_MARK; /* where dropped edges lead */
    vector_for_each (root, roots) {
        if (!graph->first[*root])
            attach_leaf(solver, *root, 0);
    }
    vector_for_each (root, roots) {
        if (!search_from(solver, *root))
            return false;
    }
    if (solver->ranked + solver->leaf_count < graph->count &&
        !components_find(graph, solver->rank, &unreached))
        return false;
    /* In this order each search starts in a cycle that no other unreached node leads to. */
    for (size_t i = unreached.order.count; i--;) {
        object_id source = unreached.order.items[i];
        if (!solver->rank[source] && !search_from(solver, source))
            return false;
    }
    solver->rank[NO_OBJECT] = 0;
    return true;
}

static bool list_predecessors(struct solver *solver)
{
    const struct digraph *graph = solver->graph;
    uint32_t *starts = solver->scratch[0];
    for (uint32_t node = 1; node <= solver->ranked; node++) {
        solver->predecessor_count += solver->semi[node] ? solver->scratch[1][node] : 0;
        starts[node] = solver->predecessor_count;
    }
    solver->predecessors = flat_array(solver->predecessor_count, sizeof *solver->predecessors);
    if (!solver->predecessors)
        return false;
    for (uint32_t node = 1; node <= solver->ranked; node++) {
        if (!solver->has_back_edge[node])
            continue;
        digraph_for_each_edge (at, graph, solver->id[node]) {
            uint32_t target = solver->rank[edge_target(graph->edges[at])];
            if (target < node && solver->semi[target])
                solver->predecessors[--starts[target]] = node;
        }
    }
    return true;
}

/* Returns the least semidominator up to the last ancestor above `limit`. Halves the path too. */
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
    uint32_t *least = solver->scratch[0]; /* at first, where a node's predecessors start */
    uint32_t *ancestor = solver->scratch[1];
    uint32_t at = solver->predecessor_count;
    for (uint32_t node = solver->ranked; node; node--) {
        uint32_t semi = solver->semi[node];
        while (at > least[node])
            semi = (uint32_t)min_u64(
                semi, least_above(ancestor, least, solver->predecessors[--at], node));
        least[node] = solver->semi[node] = semi;
        ancestor[node] = solver->parent[node];
        if (!report_progress(solver, 1, solver->ranked - node + 1))
            return false;
    }
    return true;
}

/* Returns the node's nearest dominator, or the node itself, whose rank is at most `limit`. */
static inline uint32_t climb(const struct solver *solver, uint32_t node, uint32_t limit)
{
    const uint32_t *dominator = solver->parent;
    const uint32_t *jump = solver->scratch[0];
    while (node > limit)
        node = jump[node] >= limit ? jump[node] : dominator[node];
    return node;
}

/* Each parent becomes the dominator, and each node gets its jump pointer. */
static bool find_dominators(struct solver *solver)
{
    uint32_t *jump = solver->scratch[0];
    uint32_t *depth = solver->scratch[1];
    jump[0] = depth[0] = 0;
    for (uint32_t node = 1; node <= solver->ranked; node++) {
        uint32_t above = climb(solver, solver->parent[node], solver->semi[node]);
        uint32_t far = jump[above];
        solver->parent[node] = above;
        depth[node] = depth[above] + 1;
        jump[node] = depth[above] - depth[far] == depth[far] - depth[jump[far]] ? jump[far] : above;
        if (!report_progress(solver, 2, node))
            return false;
    }
    return true;
}

static inline uint32_t common_dominator(const struct solver *solver, uint32_t one, uint32_t other)
{
    while (one != other) {
        one = climb(solver, one, other);
        other = climb(solver, other, one);
    }
    return one;
}

/* Moves each leaf from the first node that led to it up to the dominator of all its holders. */
static void raise_shared_leaves(struct solver *solver)
{
    const struct digraph *graph = solver->graph;
    for (uint32_t node = 1; node <= solver->ranked; node++) {
        if (!solver->has_back_edge[node])
            continue;
        digraph_for_each_edge (at, graph, solver->id[node]) {
            uint32_t *rank = &solver->rank[edge_target(graph->edges[at])];
            if (*rank > LEAF_MARK)
                *rank = LEAF_MARK | common_dominator(solver, *rank & ~LEAF_MARK, node);
        }
    }
}

/* The arrays by rank have room for every node, but what is not used is not touched. */
bool dominators_find(const struct digraph *graph, const id_list *roots,
                     const struct progress *progress, struct dominators *tree)
{
    CLEANUP(solver_free) struct solver solver = {.graph = graph, .progress = progress};
    uint32_t **arrays[] = {&tree->rank,  &tree->id,          &tree->dominator,
                           &solver.semi, &solver.scratch[0], &solver.scratch[1]};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        if (!(*arrays[i] = flat_array(graph->count, sizeof(uint32_t))))
            return false;
    }
    solver.rank = tree->rank;
    solver.id = tree->id;
    solver.parent = tree->dominator;
    solver.has_back_edge = flat_array(graph->count, sizeof *solver.has_back_edge);
    if (!solver.has_back_edge || !search(&solver, roots) || !list_predecessors(&solver) ||
        !find_semidominators(&solver) || !find_dominators(&solver))
        return false;
    raise_shared_leaves(&solver);
    tree->last_rank = solver.ranked;
    return true;
}

void dominators_free(struct dominators *tree)
{
    free(tree->rank);
    free(tree->id);
    free(tree->dominator);
}
