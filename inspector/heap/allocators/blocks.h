/* Reads the pools and blocks of any allocator, and their free lists. */
#pragma once

#include "heap/allocators/allocator_map.h"

/* Reads the pool at `start`, where the span starts or a pool ends. Always advances `pool->end`. */
MUST_CHECK bool span_read_pool(struct python *python, const struct allocator_map *map,
                               const struct span *span, address_t start, struct pool *pool);

struct free_blocks {
    uint32_t count;
    address_t broken_at; /* the free block or the pool that has an invalid link; else 0 */
    uint64_t bits[MAX_POOL_BLOCKS / 64];
};

/* Marks the blocks on the pool's free lists, up to any invalid link. */
MUST_CHECK bool pool_find_free(struct python *python, const struct pool *pool,
                               struct free_blocks *blocks);

static inline bool is_free_block(const struct free_blocks *blocks, uint64_t index)
{
    return blocks->count && blocks->bits[index / 64] >> index % 64 & 1;
}

/* One block of a pool, with its position there. */
struct block {
    address_t start;
    uint64_t index;
    const struct span *span;
    struct pool pool;
};

/* Finds the block, in use or on a free list, that covers the address. False if there is none. */
bool allocator_block_at(struct python *python, const struct allocator_map *map, address_t address,
                        struct block *block);

/* Whether the block is on one of its pool's free lists. */
bool block_is_free(struct python *python, const struct block *block);

/* Whether the block is free, or an object at the address would start with a fast bin's link. */
bool block_is_freed_at(struct python *python, const struct allocator_map *map,
                       const struct block *block, address_t address);
