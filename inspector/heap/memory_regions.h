/* Divides a process's memory into regions by use, and judges what most of the resident part is. */
#pragma once

#include "heap/heap_cache.h"

enum memory_cause {
    CAUSE_UNKNOWN,
    CAUSE_OBJECTS,
    CAUSE_FRAGMENTATION,
    CAUSE_C_MEMORY,
    CAUSE_MAPPINGS,
    CAUSE_FILES,
    CAUSE_STACKS,
    CAUSE_COUNT,
};

struct memory_region {
    const char *name; /* the same at every moment of a process */
    const char *meaning;
    enum memory_cause cause;
    bool is_in_use;             /* all of it is handed out, so its zeros may have been written */
    struct footprint footprint; /* of all that is mapped for it */
    uint64_t bytes;             /* the same size; but of stacks, only what has been used */
    struct footprint held;      /* of a library's mappings, the part that objects hold */
    const char *library;        /* the path of the one whose mappings these are, or NULL */
    const char *allocator;      /* of that library, or NULL */
};

struct memory_regions {
    VECTOR(struct memory_region) all; /* each byte is in one of them */
    const struct residency *residency;
    const struct native *native; /* NULL if there is too little to be worth finding its owners */
    struct footprint total;
    uint64_t bytes;
    enum memory_cause verdict; /* the cause of over half of what is resident, if there is one */
    const struct memory_region *chief; /* the region that has over half by itself, or NULL */
    bool has_doubtful_zeros;           /* no verdict holds whether they were written or not */
    bool malloc_is_unread;             /* it is not glibc's, or one of its heaps is cut */
    bool has_other_malloc;             /* the library that replaces it has a region */
    bool is_pinned;                    /* nearly empty arenas take enough memory to matter */
    struct arena arena;
};

/* `regions` starts zeroed, and must be freed after a failure too. */
MUST_CHECK bool memory_regions_find(struct heap_cache *cache, struct memory_regions *regions);
void memory_regions_free(struct memory_regions *regions);

/* Returns how much of a stack has been used: what is in use now, or was touched before. */
uint64_t stack_used_bytes(const struct residency *residency, const struct thread_stack *stack);
