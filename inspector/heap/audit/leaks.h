/* Objects that nothing can use or free any more, and references that nothing accounts for. */
#pragma once

#include "heap/graph/graph.h"

enum leak_kind {
    LEAK_COUNT, /* its count is above its references, and no root reaches it */
    LEAK_CYCLE, /* it has no tp_traverse, and is on a cycle that no root reaches */
    LEAK_KINDS,
};

struct leak {
    address_t object;
    address_t class;
};

struct leak_list {
    VECTOR(struct leak) objects; /* by class, then by address */
    tally_list classes;          /* the most bytes first */
};

/* A mortal object whose count is above the references that objects and roots hold. */
struct excess {
    address_t object;
    address_t class;
    int64_t references;  /* by how much */
    int64_t unexplained; /* of those, the ones for which C memory has no pointer either */
};

struct leaks {
    struct heap *heap;
    struct leak_list of[LEAK_KINDS];
    VECTOR(struct excess) excesses; /* by address; reachable objects too, if that was asked for */
};

/* `leaks` starts zeroed. */
MUST_CHECK bool leaks_find(const struct graph *graph, bool with_reachable, struct leaks *leaks);
void leaks_free(struct leaks *leaks);

/* Sorts the objects, and counts them by class. */
MUST_CHECK bool leak_list_settle(struct heap *heap, struct leak_list *list);
