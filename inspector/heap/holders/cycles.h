/*
 * Which of the objects that no root reaches the collector would not free, or may not. The rest are
 * garbage: each reference to them is exact, and one that the collector sees.
 */
#pragma once

#include "heap/graph/components.h"
#include "heap/graph/graph.h"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_UNSEEN_COUNT, /* its count is not the sum of the references to it */
    OBSTACLE_INFERRED,     /* a pointer that may own nothing stands for a part of its count */
    OBSTACLE_BACK_POINTER, /* the same, and that pointer is in the object's own C data */
    OBSTACLE_OWN_TRAVERSE, /* the cycle depends on what an extension's tp_traverse visits */
    OBSTACLE_FINALIZER,    /* on the cycle: tp_del, or __del__ in Python 2 */
    OBSTACLE_FROZEN,       /* by gc.freeze() */
    OBSTACLE_NO_TRAVERSE,  /* the cycle passes through a field of a C type with no tp_traverse */
};

/* The object of one component at which the collector meets the greatest obstacle. */
struct survivor {
    object_id id;
    enum obstacle obstacle;
    enum root_kind kind;
    object_id next;          /* where the edge that is the obstacle leads; else NO_OBJECT */
    const struct type *type; /* whose field that edge is, or that has the finalizer */
};

struct cycles {
    struct components components;
    VECTOR(struct survivor) survivors; /* each before those that it leads to */
};

/* Among the objects whose `reached` is 0, none of which has a surplus. `cycles` starts zeroed. */
MUST_CHECK bool cycles_find(const struct graph *graph, const uint32_t *reached,
                            struct cycles *cycles);
void cycles_free(struct cycles *cycles);

/*
 * The shortest way from the object back to itself, last step first, and so starting with the
 * object. Its first step leads to `next`, unless that is NO_OBJECT. Empty if the object is on no
 * cycle.
 */
MUST_CHECK bool cycles_trace(const struct graph *graph, const struct cycles *cycles, object_id id,
                             object_id next, id_list *chain);
