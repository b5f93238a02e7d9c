/* The references that interpreters and threads hold, and that no object does. */
#pragma once

#include "heap/heap.h"

/* The kinds are in the order of preference for the start of a path. */
enum root_kind {
    ROOT_MODULE, /* in the main interpreter's sys.modules */
    ROOT_LOCAL,  /* a variable of a running frame, or that variable's cell */
    ROOT_THREAD,
    ROOT_INTERPRETER,

    /* The remaining kinds are derived from the graph. */
    ROOT_STATIC,        /* static or immortal */
    ROOT_LIBRARY,       /* a native block that a library's variable points to */
    ROOT_UNOWNED,       /* a native block that no object or library leads to */
    ROOT_C,             /* has a count above its references */
    ROOT_UNCOLLECTABLE, /* on a cycle that the collector cannot free */
    ROOT_UNKNOWN,       /* unreachable, but C code or the collector may keep it */
    ROOT_GARBAGE,       /* on a cycle that the next collection frees */
};

struct root {
    enum root_kind kind;
    address_t object;
    const char *name;    /* the start of a path; lives as long as `python` */
    bool is_counted;     /* in the object's reference count, and for no other holder */
    address_t thread;    /* the thread state that holds the reference, or 0 */
    address_t globals;   /* of the running frame that holds the reference, or 0 */
    const char *pattern; /* the name that it shares with like roots, or NULL */
};

typedef VECTOR(struct root) root_list;

/* Names a variable, as in "@4712/2:order", with a pattern that is the same in every thread. */
MUST_CHECK bool root_name_local(struct root *root, const struct text *name, struct arena *arena);

/* Appends the roots of the first four kinds, with __main__ first. Damage is not a failure. */
MUST_CHECK bool roots_list(struct heap *heap, root_list *roots);
