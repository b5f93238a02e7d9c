/*
 * What the threads have in hand: the words in their registers and on their C stacks. No code can
 * change memory without a pointer into it, so what is in nobody's hand is not halfway to anything.
 */
#pragma once

#include "heap/heap.h"

struct hand {
    address_list words; /* sorted */
    bool is_unknown;    /* a thread's registers could not be had, so it may hold anything */
};

struct hands {
    /* Threads that may run Python code now, and that did not crash. They stand at any instruction,
     * so only their innermost calls count. */
    struct hand running;

    /* The same calls of every thread that did not crash, for malloc, which needs no GIL. */
    struct hand innermost;

    /* Every call of every thread. These have let other code run, so little is left unfinished. */
    struct hand any;
};

enum {
    RED_ZONE = 128 /* below the stack pointer, where a function that calls none keeps its words */
};

/* `hands` starts zeroed. */
MUST_CHECK bool hands_read(struct heap *heap, struct hands *hands);
void hands_free(struct hands *hands);

bool hand_holds_range(const struct hand *hand, address_t start, uint64_t size);

/* The block around the address; outside the allocators, the room of a header there. */
bool hand_holds_block(const struct hand *hand, struct worker *worker, address_t address);

/* Its own block, or one that it owns. */
bool hand_holds_object(const struct hand *hand, struct worker *worker, struct object object);
