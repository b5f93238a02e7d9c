/*
 * What the threads have in hand: the words in their registers and on their C stacks. No code can
 * change memory without a pointer into it, so what is in nobody's hand is not halfway to anything.
 */
#pragma once

#include "heap/heap.h"

struct pointer_set {
    address_list words; /* sorted */
    bool is_unknown;    /* a thread's registers could not be had, so it may hold anything */
};

struct thread_pointers {
    /* Threads that may run Python code now, and that did not crash. They stand at any instruction,
     * so only their innermost calls count. */
    struct pointer_set running;

    /* The same calls of every thread that did not crash, for malloc, which needs no GIL. */
    struct pointer_set innermost;

    /* Every call of every thread. These have let other code run, so little is left unfinished. */
    struct pointer_set any;
};

enum {
    RED_ZONE = 128 /* below the stack pointer, where a function that calls none keeps its words */
};

/* `thread_pointers` starts zeroed. */
MUST_CHECK bool thread_pointers_read(struct heap *heap, struct thread_pointers *thread_pointers);
void thread_pointers_free(struct thread_pointers *thread_pointers);

bool pointer_set_has_range(const struct pointer_set *pointers, address_t start, uint64_t size);

/* The block around the address; outside the allocators, the room of a header there. */
bool pointer_set_has_block(const struct pointer_set *pointers, struct worker *worker,
                           address_t address);

/* Its own block, or one that it owns. */
bool pointer_set_has_object(const struct pointer_set *pointers, struct worker *worker,
                            struct object object);
