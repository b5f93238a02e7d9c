#include "heap/query/holder_refs.h"

#include "heap/graph/graph_walk.h"

enum {
    LARGE_HOLDER = 64,         /* references */
    SEARCHES_BEFORE_SORT = 16, /* which take about as long as the sort */
};

struct listing {
    const struct graph *graph;
    struct ref_question question;
    struct ref_rows *rows;
    uint32_t edges_seen;
};

struct reference ref_row_reference(const struct ref_row *row, struct child *child)
{
    if (!row->is_item)
        return *row->whole;
    *child = (struct child){row->via, row->target, .index = row->index, .key = row->key};
    return (struct reference){row->kind, row->target, .child = child};
}

static const struct reference *keep(struct reference reference, struct arena *arena)
{
    if (reference.child &&
        !(reference.child = arena_copy(arena, reference.child, sizeof *reference.child)))
        return NULL;
    return arena_copy(arena, &reference, sizeof reference);
}

static bool add_row(void *context, const struct heap_object *holder,
                    const struct reference *reference, object_id target)
{
    (void)holder, (void)target;
    struct listing *listing = context;
    const struct child *child = reference->child;
    struct ref_row row = {reference->target, .place = listing->edges_seen++,
                          .kind = (uint8_t)reference->kind};
    if (listing->question.target && row.target != listing->question.target)
        return true;
    if (child && (child->via == VIA_INDEX || child->via == VIA_KEY || child->via == VIA_ELEMENT)) {
        row.is_item = true;
        row.via = (uint8_t)child->via;
        row.index = child->via == VIA_KEY ? child->key : child->index;
    } else if (!(row.whole = keep(*reference, &listing->rows->arena))) {
        return false;
    }
    return vector_push(&listing->rows->all, row);
}

static bool list(struct listing *listing)
{
    const struct graph *graph = listing->graph;
    struct heap_object holder;
    return graph_open_node(graph, listing->question.holder, &holder) &&
           (graph_walk_edges(graph, &holder, add_row, listing) || heap_recover(graph->heap));
}

struct large_holder {
    struct ref_rows rows; /* by target */
    unsigned searches;
};

static bool sort_holder(const struct graph *graph, struct ref_question question,
                        struct large_holder *large)
{
    question.target = 0;
    if (!list(&(struct listing){graph, question, .rows = &large->rows})) {
        large->rows.all.count = 0;
        return false;
    }
    vector_sort_by(&large->rows.all, target);
    return true;
}

static bool copy_matches(const struct large_holder *large, address_t target, struct ref_rows *rows)
{
    const struct ref_row *before = vector_last_at_most(&large->rows.all, target, target - 1);
    for (size_t i = before ? (size_t)(before + 1 - large->rows.all.items) : 0;
         i < large->rows.all.count && large->rows.all.items[i].target == target; i++) {
        if (!vector_push(&rows->all, large->rows.all.items[i]))
            return false;
    }
    return true;
}

bool holder_refs_list(const struct graph *graph, struct holder_cache *cache,
                      struct ref_question question, struct ref_rows *rows)
{
    struct listing listing = {graph, question, .rows = rows};
    struct large_holder *large = address_map_get(&cache->by_id, question.holder);
    rows->all.count = 0;
    arena_free(&rows->arena);
    if (question.target && large && large->searches++ >= SEARCHES_BEFORE_SORT) {
        return (large->rows.all.count || sort_holder(graph, question, large)) &&
               copy_matches(large, question.target, rows);
    }
    if (!list(&listing))
        return false;
    return large || !question.target || listing.edges_seen < LARGE_HOLDER ||
           ((large = arena_alloc(&cache->arena, 1, sizeof *large)) &&
            address_map_put(&cache->by_id, question.holder, large));
}

void ref_rows_free(struct ref_rows *rows)
{
    vector_free(&rows->all);
    arena_free(&rows->arena);
}

void holder_cache_free(struct holder_cache *cache)
{
    for (size_t i = 0; i < cache->by_id.capacity; i++) {
        struct large_holder *large = cache->by_id.entries[i].value;
        if (large)
            ref_rows_free(&large->rows);
    }
    address_map_free(&cache->by_id);
    arena_free(&cache->arena);
}
