/* Lists the allocators' blocks that are in use, and that are neither an object nor a part of one.
 */
#pragma once

#include "heap/native/native.h"

MUST_CHECK bool block_list_make(struct native *native);

/* Whether an object, or a block that an object's kind names, starts in the range. */
bool block_list_is_python_memory(const struct heap *heap, address_t start, uint64_t size);
