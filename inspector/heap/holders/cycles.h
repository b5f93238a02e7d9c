/*
 * Finds the unreachable objects that the collector would not free, or may not. The rest are
 * garbage: each reference to them is exact, and the collector sees it.
 */
#pragma once

#include "heap/graph/components.h"
#include "heap/graph/graph.h"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_UNSEEN_COUNT, /* the count is not the sum of the references */
    OBSTACLE_INFERRED,     /* a pointer that may own nothing explains part of the count */
    OBSTACLE_BACK_POINTER, /* such a pointer is in the object's own C data */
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
    object_id next;          /* the target of the obstructing edge, or NO_OBJECT */
    const struct type *type; /* the type with that field, or with the finalizer */
};

struct cycles {
    struct components components;
    VECTOR(struct survivor) survivors; /* in topological order */
};

/* Examines the objects whose `reached` is 0, which have no surplus. `cycles` starts zeroed. */
MUST_CHECK bool cycles_find(const struct graph *graph, const uint32_t *reached,
                            struct cycles *cycles);
void cycles_free(struct cycles *cycles);

/*
 * Lists the shortest cycle through the object, last step first, so the list starts with the object.
 * The first step leads to `next`, unless that is NO_OBJECT. No cycle gives no steps.
 */
MUST_CHECK bool cycles_trace(const struct graph *graph, const struct cycles *cycles, object_id id,
                             object_id next, id_list *chain);
