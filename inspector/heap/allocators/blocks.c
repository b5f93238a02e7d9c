#include "heap/allocators/blocks.h"

#include "heap/allocators/allocators.h"

bool span_read_pool(struct python *python, const struct allocator_map *map, const struct span *span,
                    address_t start, struct pool *pool)
{
    *pool = (struct pool){.start = start, .end = span->end};
    if (span->allocator == ALLOCATOR_OBMALLOC)
        return obmalloc_read_pool(python, map, span, pool);
    return span->allocator == ALLOCATOR_MIMALLOC ? mimalloc_read_pool(python, span, pool)
                                                 : glibc_read_pool(python, map, span, pool);
}

/* Decodes a link, as mi_ptr_decode() of mimalloc/internal.h does. Zero keys change nothing. */
static address_t decode_link(const struct pool *pool, uint64_t link)
{
    uint64_t rotated = link - pool->link_key[0];
    unsigned shift = pool->link_key[0] % 64;
    return (rotated >> shift | rotated << (-shift & 63)) ^ pool->link_key[1];
}

bool pool_find_free(struct python *python, const struct pool *pool, struct free_blocks *blocks)
{
    blocks->count = 0;
    blocks->broken_at = 0;
    if (!(pool->free[0] | pool->free[1] | pool->free[2]))
        return true;
    uint64_t size = pool->carved * pool->block_size;
    memset(blocks->bits, 0, align_up(pool->carved, 64) / 8);

    for (size_t list = 0; list < COUNT_OF(pool->free); list++) {
        address_t previous = pool->start;
        for (address_t block = pool->free[list]; block && block != pool->link_end;) {
            uint64_t offset = block - pool->first;
            uint64_t index = offset / pool->block_size;
            if (offset >= size || offset % pool->block_size || is_free_block(blocks, index)) {
                blocks->broken_at = previous;
                break;
            }
            blocks->bits[index / 64] |= UINT64_C(1) << index % 64;
            blocks->count++;
            previous = block;
            if (!read_word(python, previous, &block))
                return false;
            block = decode_link(pool, block);
        }
    }
    return true;
}

bool allocator_block_at(struct python *python, const struct allocator_map *map, address_t address,
                        struct block *block)
{
    const struct span *span = allocator_span_at(map, address);
    struct pool *pool = &block->pool;
    if (!span)
        return false;
    pool->end = span->allocator == ALLOCATOR_OBMALLOC
                    ? address - (address - span->start) % map->pool_size
                    : span->start;
    while (pool->end <= address) {
        if (!span_read_pool(python, map, span, pool->end, pool))
            return false;
    }
    if (!pool->carved || address < pool->first)
        return false;
    block->span = span;
    block->index = (address - pool->first) / pool->block_size;
    block->start = pool->first + block->index * pool->block_size;
    return block->index < pool->carved;
}

bool block_is_free(struct python *python, const struct block *block)
{
    struct free_blocks free_blocks;
    return pool_find_free(python, &block->pool, &free_blocks) &&
           is_free_block(&free_blocks, block->index);
}

bool block_is_freed_at(struct python *python, const struct allocator_map *map,
                       const struct block *block, address_t address)
{
    return block_is_free(python, block) ||
           (block->span->allocator == ALLOCATOR_MALLOC && address == block->start &&
            glibc_starts_with_link(map, address));
}
