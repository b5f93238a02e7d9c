/*
 * The words in the threads' registers and on their C stacks. Code can change memory only through a
 * pointer, so memory that none of these words points into is not halfway through an update.
 */
#pragma once

#include "heap/heap.h"

struct thread_word {
    uint64_t value;
};

struct pointer_set {
    VECTOR(struct thread_word) words; /* sorted */
    bool is_unknown; /* a thread's registers are unknown, so it may point anywhere */
};

struct thread_pointers {
    /* The innermost calls of the threads that may run Python code now and did not crash. These
     * threads may be stopped at any instruction. */
    struct pointer_set running;

    /* The innermost calls of every thread that did not crash, for malloc, which needs no GIL. */
    struct pointer_set innermost;

    /* Every call of every thread. Outer calls let other code run, so little is unfinished. */
    struct pointer_set any;
};

enum {
    RED_ZONE = 128 /* the bytes below the stack pointer that a leaf function may use */
};

/* `thread_pointers` starts zeroed. */
MUST_CHECK bool thread_pointers_read(struct heap *heap, struct thread_pointers *thread_pointers);
void thread_pointers_free(struct thread_pointers *thread_pointers);

bool pointer_set_has_range(const struct pointer_set *pointers, address_t start, uint64_t size);

/* Whether a word points into the block at the address; outside the allocators, into a header. */
bool pointer_set_has_block(const struct pointer_set *pointers, struct worker *worker,
                           address_t address);

/* Whether a word points into the object's block, or into a block that the object owns. */
bool pointer_set_has_object(const struct pointer_set *pointers, struct worker *worker,
                            struct object object);
