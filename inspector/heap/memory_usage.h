/* Measures where a process's memory is, in objects or not, and how much of it is resident. */
#pragma once

#include "heap/allocators/mappings.h"
#include "heap/allocators/thread_stacks.h"
#include "heap/heap.h"
#include "target/footprint.h"

enum {
    LARGEST_SIZE_CLASS = 512,
    PINNED_ARENA_SHARE = 8, /* an arena is pinned if less than one part in this many is in use */
};

struct allocator_usage {
    struct footprint total;
    struct footprint used;        /* in blocks that are handed out */
    struct footprint free_blocks; /* in pools that also have some in use */
    struct footprint free_pools;
    struct footprint objects; /* of `used`: live objects and what they own */
    struct footprint spare;   /* of `used`: dead objects on their types' free lists */
    uint64_t block_count;     /* the blocks in use */
};

struct size_class {
    uint64_t pools;
    uint64_t used_blocks;
    uint64_t free_blocks;
};

struct memory_usage {
    const struct residency *residency;
    struct allocator_usage allocators[ALLOCATOR_COUNT];
    struct size_class size_classes[LARGEST_SIZE_CLASS / WORD + 1]; /* by size in words; no malloc */
    uint64_t arena_count;
    uint64_t pinned_count;
    uint64_t pinned_bytes;
    tally_list pinning; /* the objects in pinned arenas */
    tally_list spare;

    thread_stack_list stacks;
    mapping_list mappings;
    struct footprint *objects_in_mappings; /* by mapping */
    struct footprint objects_in_files;     /* static objects, above all */
};

struct sizer;

/* Another analysis's pass over the objects, which calls the sizer once for each. */
typedef bool sizing_pass(const struct sizer *sizer, void *context);

/* `usage` starts zeroed. If `pass` is NULL, the objects take a pass of their own. */
MUST_CHECK bool memory_usage_measure(struct heap *heap, sizing_pass *pass, void *context,
                                     struct memory_usage *usage);
void memory_usage_free(struct memory_usage *usage);
