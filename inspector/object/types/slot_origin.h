/* How a type came by the function in one of its slots, and what that function calls. */
#pragma once

#include "object/class.h"
#include "object/types/slot_table.h"

/* Starts zeroed but for `python` and `table`, and may serve any number of types. */
struct slot_tracer {
    struct python *python;
    struct slot_table table;
    struct address_map dunders_by_class;
    struct arena arena;
};

void slot_tracer_free(struct slot_tracer *tracer);

/* A special method that a slot looks up and calls. */
struct slot_callee {
    const char *dunder;
    const struct class *owner;
    struct object method;
};

struct filled_slot {
    const struct slot *slot;
    address_t function;
    const struct type *from; /* the type itself, if it did not inherit the function */
    bool dispatches;
    bool serves; /* false for a filler, as every class without __next__ has in tp_iternext */
    VECTOR(struct slot_callee) callees;
};

/* Given `slot` and `function`, fills in the rest. `order` is the type's MRO. */
MUST_CHECK bool slot_trace(struct slot_tracer *tracer, const struct type *type,
                           const class_list *order, struct filled_slot *filled);
void filled_slot_free(struct filled_slot *filled);

/* Where a Python function is written. `file` stays empty for any other callable. */
MUST_CHECK bool callee_source(struct python *python, struct object method, struct text *file,
                              int *line);
