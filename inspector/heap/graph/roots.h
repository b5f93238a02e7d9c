/* The references that interpreters and threads hold, and that no object does. */
#pragma once

#include "heap/heap.h"

/* In the order in which a reader would rather have a path start. */
enum root_kind {
    ROOT_MODULE, /* in the main interpreter's sys.modules */
    ROOT_LOCAL,  /* a variable of a running frame, or that variable's cell */
    ROOT_THREAD,
    ROOT_INTERPRETER,

    /* The graph finds these. */
    ROOT_STATIC,        /* static or immortal */
    ROOT_C,             /* its count is higher than the references to it */
    ROOT_UNCOLLECTABLE, /* only a cycle holds it, which the collector cannot free */
    ROOT_UNKNOWN, /* no root reaches it, but C code may hold it or the collector may keep it */
    ROOT_GARBAGE, /* only a cycle holds it, until the collector runs */
};

struct root {
    enum root_kind kind;
    address_t object;
    const char *name; /* how a path starts there; it lives as long as `python` does */
    bool is_counted;  /* in the object's reference count, and for no other holder */
};

typedef VECTOR(struct root) root_list;

/* Appends those of the first four kinds, with __main__ first. Damage is no failure. */
MUST_CHECK bool roots_list(struct heap *heap, root_list *roots);
