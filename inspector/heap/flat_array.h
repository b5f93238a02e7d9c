/* The large arrays that have an item for each object. */
#pragma once

#include "base/basics.h"

/* Zeroed, with room for index 0 to `last`, and in large pages if it is large. free() frees it. */
void *flat_array(uint64_t last, size_t item_size);
