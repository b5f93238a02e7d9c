/* The memory that each thread has for its stack, also where several stacks are one mapping. */
#pragma once

#include "heap/allocators/allocator_map.h"

struct thread_stack {
    address_t start;
    address_t end;
    address_t top; /* the stack pointer; the part from here to the end is in use */
    pid_t thread;  /* 0 for the main thread's stack while no thread runs on it */
};

typedef VECTOR(struct thread_stack) thread_stack_list;

/* Fills an empty list, sorted and disjoint. A stack inside an allocator's block is left out. */
MUST_CHECK bool thread_stacks_find(const struct allocator_map *map, thread_stack_list *stacks);
