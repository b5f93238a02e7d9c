/* Finds the library that each anonymous mapping belongs to, and names that library's allocator. */
#pragma once

#include "heap/allocators/mappings.h"

enum {
    LARGE_MAPPING = 1 << 20 /* if no mapping has this much touched, no owner is sought */
};

/* Sets the owners of the mappings, by following pointers from the data of each library. */
MUST_CHECK bool mappings_find_owners(const struct allocator_map *map, mapping_list *mappings);
