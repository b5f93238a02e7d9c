/* The layout of glibc's chunks, from malloc/malloc.c. */
#pragma once

#include "heap/allocators/allocators.h"

/* A chunk starts with two words, of which the second is its size and these flags. */
enum {
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    SIZE_FLAGS = 7,
    CHUNK_HEADER = 2 * WORD,
};

enum {
    SMALLEST_CHUNK = 32,
    LARGEST_FAST_CHUNK = 176,
    SAFE_LINK_SHIFT = 12, /* PROTECT_PTR() mangles a link with its own address, from glibc 2.32 */
};

/* Returns the size of the chunk whose block starts at the address; 0 if no block can. */
static inline uint64_t size_before(const struct allocator_map *map, address_t block)
{
    const uint8_t *word =
        block % BLOCK_ALIGNMENT || !block ? NULL : extents_peek(&map->extents, block - WORD, WORD);
    return word ? load_word(word) & ~(uint64_t)SIZE_FLAGS : 0;
}

bool glibc_is_in_fast_bin(const struct allocator_map *map, address_t chunk);
