/* Formats an object's value as repr() would, as far as that needs no Python code to run. */
#pragma once

#include "object/object.h"

/* The limits at which the text ends in "…" and the walk stops. */
struct repr_budget {
    size_t bytes;
    unsigned instance_depth; /* instances within instances that show their attributes */
    uint64_t items;          /* of each container, instance or string; 0 for no limit */
    unsigned nesting;        /* containers this deep show no items; 0 for no limit */
};

#define REPR_BRIEF ((struct repr_budget){.bytes = 160, .instance_depth = 1})
#define REPR_USUAL ((struct repr_budget){.bytes = 2000, .instance_depth = 3})
#define REPR_FULL ((struct repr_budget){.bytes = MAX_REPR_BYTES, .instance_depth = MAX_NESTING})

/* Receives a long text in pieces of whole characters. A write that returns false ends the walk. */
struct repr_sink {
    bool (*write)(void *context, const char *bytes, size_t length);
    void *context;
};

struct repr {
    struct text text; /* empty if it went to a sink */
    bool is_cut;
    struct text damage; /* the reason for the first unreadable part, or empty */
};

/* Formats the object at any address, and marks what cannot be read in the text. Fails only when out
 * of memory or interrupted. `repr` starts zeroed. */
MUST_CHECK bool repr_make(struct python *python, address_t address, struct repr_budget budget,
                          struct repr *repr);

/* Formats an object, and sends the text to the sink in pieces, so its length costs no memory. */
MUST_CHECK bool repr_stream(struct python *python, address_t address, struct repr_budget budget,
                            struct repr_sink sink, struct repr *repr);
void repr_free(struct repr *repr);

/* Returns the name of the object's class, which for a classic instance is not its type's. */
const char *repr_class_name(struct python *python, struct object object);
