/* Finds the memory of each allocator in a target. */
#pragma once

#include "heap/allocators/allocator_map.h"

/* Fills a zeroed map. The target must be a core, or captured. */
MUST_CHECK bool allocators_discover(struct python *python, struct allocator_map *map);
