/* Finds the class from which a type got a slot's function, and the methods that it calls. */
#pragma once

#include "object/class.h"
#include "object/types/slot_table.h"

/* Set `python` and `table`, and zero the rest. One tracer can be used for many types. */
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
    bool serves; /* false for a placeholder, such as tp_iternext of a class without __next__ */
    VECTOR(struct slot_callee) callees;
};

/* Given `slot` and `function`, fills in the rest. `order` is the type's MRO. */
MUST_CHECK bool slot_trace(struct slot_tracer *tracer, const struct type *type,
                           const class_list *order, struct filled_slot *filled);
void filled_slot_free(struct filled_slot *filled);

/* Finds the file and line of a Python function. `file` stays empty for any other callable. */
MUST_CHECK bool callee_source(struct python *python, struct object method, struct text *file,
                              int *line);
