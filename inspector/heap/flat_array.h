/* Allocates the large arrays that have an item for each object. */
#pragma once

#include "base/basics.h"

/* Returns a zeroed array for indices 0 to `last`, in huge pages if large. free() frees it. */
void *flat_array(uint64_t last, size_t item_size);

/* Returns a zeroed array for indices 0 to `last`, in small pages since few items are written. */
void *sparse_array(uint64_t last, size_t item_size);
