/*
 * The graph of references between objects and native blocks, whose ids follow the objects'.
 * Edges have no names; route.h finds those on demand.
 */
#pragma once

#include "heap/graph/digraph.h"
#include "heap/graph/roots.h"
#include "heap/native/native.h"

#include <limits.h>

struct large_surplus {
    uint64_t id;
    int32_t count;
};

struct graph {
    struct heap *heap;
    struct native *native;

    /* Counted references, and the inferred ones that the referent's count has room for. */
    struct digraph links;
    root_list roots;

    /*
     * By id: the reference count less the edges and counted roots, clamped to an int8_t. Above 0, C
     * code or a running frame holds the object, or it is immortal. Only exact references take the
     * surplus below 0, as they do for an interned string and for a deferred count. A block
     * has 1 if it is a root.
     */
    int8_t *surplus;
    VECTOR(struct large_surplus) large_surpluses; /* by id: mortal objects above INT8_MAX */

    uint8_t *inferred_targets; /* a bit by id: inferred edges complete the count, as for a block */
    struct address_map pointed_back; /* by id */
};

struct graph *graph_create(struct heap *heap);
void graph_destroy(struct graph *graph);

static inline bool graph_is_block(const struct graph *graph, object_id id)
{
    return native_is_block(graph->native, id);
}

/* Returns NULL for an object. */
static inline const struct native_block *graph_block(const struct graph *graph, object_id id)
{
    return graph_is_block(graph, id) ? native_block(graph->native, id) : NULL;
}

address_t graph_address(const struct graph *graph, object_id id);

/* Returns the object at the address, or else the block around it, or else NO_OBJECT. */
object_id graph_node_at(const struct graph *graph, address_t address);

/* Opens a node on the calling thread. A block has only an address and an id. */
MUST_CHECK bool graph_open_node(const struct graph *graph, object_id id, struct heap_object *found);

/* Whether one of the object's own blocks points back to it, and so explains part of its count. */
bool graph_is_pointed_back(const struct graph *graph, object_id id);

/* Returns the unclamped surplus of a mortal object. */
int32_t graph_surplus(const struct graph *graph, object_id id);

static inline bool graph_is_inferred_target(const struct graph *graph, object_id id)
{
    return graph->inferred_targets[id / CHAR_BIT] >> id % CHAR_BIT & 1;
}

/* Lists the nodes that stay alive even if no other node refers to them. */
MUST_CHECK bool graph_list_anchors(const struct graph *graph, id_list *anchors);
