/* Measures where all of a process's memory is, in objects or not. */
#pragma once

#include "heap/heap.h"

enum {
    LARGEST_SIZE_CLASS = 512,
    PINNED_ARENA_SHARE = 8, /* an arena is pinned if less than one part in this many is in use */
};

struct allocator_usage {
    uint64_t total;
    uint64_t used;        /* in blocks that are handed out */
    uint64_t free_blocks; /* in pools that also have some in use */
    uint64_t free_pools;
    uint64_t block_count; /* the blocks in use */
    uint64_t objects;     /* of `used`: live objects and what they own */
    uint64_t spare;       /* of `used`: dead objects on their types' free lists */
};

struct size_class {
    uint64_t pools;
    uint64_t used_blocks;
    uint64_t free_blocks;
};

struct memory_usage {
    struct allocator_usage allocators[ALLOCATOR_COUNT];
    struct size_class size_classes[LARGEST_SIZE_CLASS / WORD + 1]; /* by size in words; no malloc */
    uint64_t arena_count;
    uint64_t pinned_count;
    uint64_t pinned_bytes;
    tally_list pinning; /* the objects in pinned arenas */
    tally_list spare;

    /* These leave out the objects that lie in such memory. */
    uint64_t stacks; /* the parts in use */
    uint64_t files;
    uint64_t anonymous; /* mapped, though perhaps never touched */
};

/* `usage` starts zeroed. */
MUST_CHECK bool memory_usage_measure(struct heap *heap, struct memory_usage *usage);
void memory_usage_free(struct memory_usage *usage);
