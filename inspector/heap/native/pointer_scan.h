/* Finds the words that point to blocks, and the words of blocks that point to objects. */
#pragma once

#include "heap/allocators/mappings.h"
#include "heap/native/native.h"

/* Searches the libraries' variables, the objects' unknown words and the allocators' blocks. */
MUST_CHECK bool pointer_scan_heap(struct native *native, const mapping_list *mappings);

/* Searches the parts of mappings, which the first search has led to. */
MUST_CHECK bool pointer_scan_mapped_blocks(struct native *native);

/* Returns the block that a word points into, and sets how far; else NULL. */
struct native_block *pointer_scan_resolve(const struct native *native, uint64_t word,
                                          uint16_t *depth);

/* Whether an offset in the block is likely to be a field, and not an item of an array. */
bool pointer_scan_is_struct(const struct native_block *block);

/* Returns a hash that blocks of one C type are likely to share. */
uint64_t pointer_scan_shape(const struct native_block *block);
