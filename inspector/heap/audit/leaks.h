/* Finds the objects that nothing can use or free, and the references that nothing accounts for. */
#pragma once

#include "heap/graph/graph.h"

enum leak_kind {
    LEAK_COUNT, /* unreachable, with a count above its references */
    LEAK_CYCLE, /* unreachable, on a cycle, and with no tp_traverse */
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
    int64_t unexplained; /* the part for which C memory has no pointer either */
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
MUST_CHECK bool leak_list_tally(struct heap *heap, struct leak_list *list);
