/* Where all of a process's memory is, objects or not. */
#pragma once

#include "heap/heap.h"

enum {
    LARGEST_SIZE_CLASS = 512,
    PINNED_ARENA_SHARE = 8, /* an arena is pinned if less than one part in this many is in use */
};

struct allocator_account {
    uint64_t total;
    uint64_t used;        /* in blocks that are handed out */
    uint64_t free_blocks; /* in pools that also have some in use */
    uint64_t free_pools;
    uint64_t block_count; /* of those in use */
    uint64_t objects;     /* of `used`: live objects and what they own */
    uint64_t spare;       /* of `used`: dead objects on their types' free lists */
};

struct size_class {
    uint64_t pools;
    uint64_t used_blocks;
    uint64_t free_blocks;
};

struct account {
    struct allocator_account allocators[ALLOCATOR_COUNT];
    struct size_class size_classes[LARGEST_SIZE_CLASS / WORD + 1]; /* by size in words; no malloc */
    uint64_t arena_count;
    uint64_t pinned_count;
    uint64_t pinned_bytes;
    tally_list pinning; /* the objects in those arenas */
    tally_list spare;

    /* Without the objects that lie there. */
    uint64_t stacks; /* as far as they are in use */
    uint64_t files;
    uint64_t anonymous; /* mapped, though perhaps never touched */
};

/* `account` starts zeroed. */
MUST_CHECK bool account_make(struct heap *heap, struct account *account);
void account_free(struct account *account);
