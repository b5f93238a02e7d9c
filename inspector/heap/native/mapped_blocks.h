/*
 * Divides anonymous mappings into blocks. The kernel merges neighbouring mappings, and an allocator
 * that obhead cannot walk has many buffers in one, so the bounds come from the words that point
 * there: C code keeps a buffer's length next to its address.
 */
#pragma once

#include "heap/allocators/mappings.h"
#include "heap/native/classes.h"

/* Appends the blocks, and gives the pointers into them their targets. */
MUST_CHECK bool mapped_blocks_add(struct native *native, mapping_list *mappings,
                                  const data_buffer_list *buffers);
