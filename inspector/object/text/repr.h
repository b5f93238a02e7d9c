/* An object's value as text: repr() where that can be had without running code. */
#pragma once

#include "object/object.h"

/* Where the text ends in "…". The walk stops there too. */
struct repr_budget {
    size_t bytes;
    unsigned instance_depth; /* instances within instances that show their attributes */
    uint64_t items;          /* of each container, instance or string; 0 for no limit */
    unsigned nesting;        /* containers this deep show no items; 0 for no limit */
};

#define REPR_BRIEF ((struct repr_budget){.bytes = 160, .instance_depth = 1})
#define REPR_USUAL ((struct repr_budget){.bytes = 2000, .instance_depth = 3})
#define REPR_FULL ((struct repr_budget){.bytes = MAX_REPR_BYTES, .instance_depth = MAX_NESTING})

/* Takes a long text in pieces of whole characters. False ends the walk, as the budget would. */
struct repr_sink {
    bool (*write)(void *context, const char *bytes, size_t length);
    void *context;
};

struct repr {
    struct text text; /* empty if it went to a sink */
    bool is_cut;
    struct text damage; /* why the first part that is marked as unreadable was; or empty */
};

/* Any address gives a text: what cannot be read is marked in it. Fails only when out of memory or
 * interrupted. `repr` starts zeroed. */
MUST_CHECK bool repr_make(struct python *python, address_t address, struct repr_budget budget,
                          struct repr *repr);

/* The same, but the text goes to the sink while it is made, so its length costs no memory. */
MUST_CHECK bool repr_stream(struct python *python, address_t address, struct repr_budget budget,
                            struct repr_sink sink, struct repr *repr);
void repr_free(struct repr *repr);

/* The name of its class, which for a classic instance is more than its type. */
const char *repr_class_name(struct python *python, struct object object);
