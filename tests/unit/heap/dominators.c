#include "../unit.h"

#include "heap/graph/dominators.h"

#include "heap/graph/components.h"

enum {
    MOST_NODES = 60,
    MOST_EDGES = 5,
    GRAPHS = 3000,
    CHAIN = 400000,
};

static uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)(*seed >> 33) % limit;
}

static void add_node(struct digraph *graph, uint32_t *used, object_id id, const object_id *targets,
                     uint32_t count)
{
    graph->first[id] = count ? *used + 1 : 0;
    for (uint32_t i = 0; i < count; i++)
        graph->edges[++*used] = targets[i] << EDGE_SHIFT | (i + 1 == count ? EDGE_LAST : 0);
}

static void flood(const struct digraph *graph, object_id id, object_id without, bool *reached)
{
    if (!id || id == without || reached[id])
        return;
    reached[id] = true;
    digraph_for_each_edge (at, graph, id)
        flood(graph, edge_target(graph->edges[at]), without, reached);
}

/* By the definition: a node dominates what cannot be reached without it. */
static void check_against_removal(const struct digraph *graph, const id_list *roots)
{
    struct dominators tree = {0};
    bool reachable[MOST_NODES + 1] = {0};
    assert_true(dominators_find(graph, roots, NULL, &tree));
    vector_for_each (root, roots)
        flood(graph, *root, NO_OBJECT, reachable);

    /* The rest is garbage. A root of it must lead back to whatever leads to it. */
    object_id starts[MOST_NODES];
    CLEANUP(components_free) struct components unreached = {0};
    uint32_t marks[MOST_NODES + 1];
    size_t start_count = 0;
    for (object_id id = 0; id <= graph->count; id++)
        marks[id] = reachable[id];
    assert_true(components_find(graph, marks, &unreached));
    for (size_t i = unreached.order.count; i--;) {
        const object_id *source = &unreached.order.items[i];
        if (reachable[*source])
            continue;
        starts[start_count++] = *source;
        flood(graph, *source, NO_OBJECT, reachable);
        for (object_id id = 1; id <= graph->count; id++) {
            bool from_id[MOST_NODES + 1] = {0};
            flood(graph, id, NO_OBJECT, from_id);
            assert_true(!from_id[*source] || reachable[id]);
        }
    }

    for (object_id removed = 1; removed <= graph->count; removed++) {
        bool reached[MOST_NODES + 1] = {0};
        vector_for_each (root, roots)
            flood(graph, *root, removed, reached);
        for (size_t i = 0; i < start_count; i++)
            flood(graph, starts[i], removed, reached);
        assert_int_equal(dominators_is_leaf(&tree, removed), !graph->first[removed]);
        assert_true(!graph->first[removed] || tree.id[tree.rank[removed]] == removed);
        for (object_id id = 1; id <= graph->count; id++)
            assert_int_equal(dominators_covers(&tree, removed, id), !reached[id]);
    }
    dominators_free(&tree);
}

TEST(random_graphs_agree_with_the_definition)
{
    for (uint64_t number = 0; number < GRAPHS; number++) {
        uint64_t seed = number;
        uint32_t first[MOST_NODES + 1] = {0};
        uint32_t edges[MOST_NODES * MOST_EDGES + 1];
        struct digraph graph = {1 + random_below(&seed, MOST_NODES), first, edges};
        uint32_t density = 2 + random_below(&seed, MOST_EDGES - 1);
        uint32_t reach = 1 + random_below(&seed, graph.count);
        uint32_t used = 0;
        for (object_id id = 1; id <= graph.count; id++) {
            object_id targets[MOST_EDGES];
            uint32_t count = random_below(&seed, density + 1);
            for (uint32_t i = 0; i < count; i++)
                targets[i] = (id + graph.count - reach / 2 + random_below(&seed, reach + 2)) %
                             (graph.count + 1);
            add_node(&graph, &used, id, targets, count);
        }
        object_id roots[3];
        for (size_t i = 0; i < COUNT_OF(roots); i++)
            roots[i] = 1 + random_below(&seed, graph.count);
        check_against_removal(&graph, &(id_list){roots, random_below(&seed, 4), 0});
    }
}

/* Without jump pointers this takes the square of its length. */
TEST(a_long_chain_whose_values_are_shared)
{
    object_id root = 2 * CHAIN + 1;
    struct digraph graph = {root, flat_array(root, sizeof(uint32_t)),
                            flat_array(4 * CHAIN, sizeof(uint32_t))};
    CLEANUP(free_pointer) object_id *from_root = flat_array(CHAIN, sizeof *from_root);
    struct dominators tree = {0};
    uint32_t used = 0;
    from_root[0] = 1;
    for (object_id link = 1; link <= CHAIN; link++) {
        from_root[link] = CHAIN + link;
        add_node(&graph, &used, link, (object_id[]){link < CHAIN ? link + 1 : 1, CHAIN + link}, 2);
    }
    add_node(&graph, &used, root, from_root, CHAIN + 1);
    assert_true(dominators_find(&graph, &(id_list){&root, 1, 0}, NULL, &tree));
    for (object_id link = 1; link <= CHAIN; link++) {
        assert_int_equal(tree.id[dominators_above(&tree, link)], link > 1 ? link - 1 : root);
        assert_int_equal(tree.id[dominators_above(&tree, CHAIN + link)], root);
    }
    dominators_free(&tree);
    free(graph.first);
    free(graph.edges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_agree_with_the_definition),
        cmocka_unit_test(a_long_chain_whose_values_are_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
