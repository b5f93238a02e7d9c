/* Divides a process's memory into regions by use, and decides which use dominates. */
#pragma once

#include "heap/memory_usage.h"

enum {
    MEMORY_REGION_COUNT = 11
};

struct memory_region {
    const char *name;
    const char *meaning;
    uint64_t bytes;
};

enum memory_verdict {
    MOSTLY_OBJECTS,
    MOSTLY_FRAGMENTATION,
    MOSTLY_C_MEMORY,
};

struct memory_regions {
    struct memory_region all[MEMORY_REGION_COUNT];
    uint64_t bytes;
    enum memory_verdict verdict;
    bool is_pinned; /* nearly empty arenas take enough memory to matter */
};

struct memory_regions memory_regions_of(const struct heap *heap, const struct memory_usage *usage);
