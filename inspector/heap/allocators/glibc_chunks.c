/* Tells which of glibc's chunks are in use. One in a tcache or a fast bin is only marked so. */
#include "heap/allocators/glibc.h"

enum {
    LARGEST_CACHED_CHUNK = 1040,
    CACHE_CHUNK_SIZE = 656, /* of a tcache_perthread_struct */
    OLD_CACHE_CHUNK_SIZE = 592,
    ADDRESS_BITS = 48,
};

/* A thread's tcache is the first chunk of its heap. */
static bool is_cache(const struct allocator_map *map, address_t block)
{
    uint64_t size = size_before(map, block);
    return (size == CACHE_CHUNK_SIZE || size == OLD_CACHE_CHUNK_SIZE) &&
           allocator_span_at(map, block) && !allocator_span_at(map, block - CHUNK_HEADER - 1);
}

/*
 * A block that realloc() leaves in a tcache may still look like a live object. Such a block starts
 * with a link to the next, mangled from glibc 2.32, and a key, which only malloc() clears: the
 * cache's address, or from 2.34 a random number.
 */
static bool is_cached(const struct allocator_map *map, address_t block, uint64_t size)
{
    const uint8_t *words =
        size <= LARGEST_CACHED_CHUNK ? extents_peek(&map->extents, block, 2 * WORD) : NULL;
    if (!words)
        return false;
    address_t next = load_word(words) ^ block >> SAFE_LINK_SHIFT;
    uint64_t key = load_word(words + WORD);
    return key >> ADDRESS_BITS ? !next || size_before(map, next) == size : is_cache(map, key);
}

/* The link points to the next chunk's header. Before glibc 2.32 it was not mangled. */
bool glibc_starts_with_link(const struct allocator_map *map, address_t block)
{
    uint64_t size = size_before(map, block);
    const uint8_t *word = extents_peek(&map->extents, block, WORD);
    if (!word || !size || size > LARGEST_FAST_CHUNK)
        return false;
    address_t plain = load_word(word);
    address_t decoded = plain ^ block >> SAFE_LINK_SHIFT;
    return !decoded || size_before(map, decoded + CHUNK_HEADER) == size ||
           size_before(map, plain + CHUNK_HEADER) == size;
}

bool glibc_read_pool(struct python *python, const struct allocator_map *map,
                     const struct span *span, struct pool *pool)
{
    uint64_t word = 0;
    if (!read_word(python, pool->start + WORD, &word))
        return false;
    uint64_t size = word & ~(uint64_t)SIZE_FLAGS;
    if (size < CHUNK_HEADER || size > span->end - pool->start)
        return fail_at(ERROR_CORRUPT, pool->start, "malloc's chunk at " ADDRESS " is damaged",
                       pool->start);
    pool->end = pool->start + size;
    pool->first = pool->start + CHUNK_HEADER;
    if (word & IS_MAPPED) {
        pool->end = span->end;
        pool->block_size = pool->end - pool->first;
        pool->carved = 1;
        return true;
    }
    /* The last chunk of a whole heap is the free top chunk. Any other chunk also uses the first
     * word of the next, and counts as in use if the next one's size word is lost. */
    uint64_t next_word = span->heap_is_cut ? PREVIOUS_IN_USE : 0;
    if (pool->end < span->header && !read_word(python, pool->end + WORD, &next_word))
        return false;
    pool->block_size = size - WORD;
    pool->carved = next_word & PREVIOUS_IN_USE && !is_cached(map, pool->first, size) &&
                   !(size <= LARGEST_FAST_CHUNK && glibc_is_in_fast_bin(map, pool->start));
    return true;
}
