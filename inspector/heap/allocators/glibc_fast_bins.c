/*
 * Finds the chunks in glibc's fast bins. In every version that has them, their heads are the words
 * just before an arena's pointer to its top chunk: struct malloc_state in malloc/malloc.c.
 */
#include "heap/allocators/glibc.h"
#include "target/files.h"
#include "target/regions.h"

enum {
    FAST_BIN_COUNT = 10,
    ARENA_START_SIZE = 16 * WORD, /* includes the pointer to the top chunk */

    /* `fast_chunks` maps each range of this size to a word, with a bit for each possible chunk. */
    BYTES_PER_MASK = 64 * BLOCK_ALIGNMENT,
};

static uint64_t bit_of(address_t chunk)
{
    return UINT64_C(1) << chunk % BYTES_PER_MASK / BLOCK_ALIGNMENT;
}

bool glibc_is_in_fast_bin(const struct allocator_map *map, address_t chunk)
{
    const uint64_t *mask = address_map_get(&map->fast_chunks, chunk / BYTES_PER_MASK);
    return mask && *mask & bit_of(chunk);
}

static bool mark(struct allocator_map *map, address_t chunk)
{
    uint64_t *mask = address_map_get(&map->fast_chunks, chunk / BYTES_PER_MASK);
    if (!mask && !((mask = arena_alloc(&map->arena, 1, sizeof *mask)) &&
                   address_map_put(&map->fast_chunks, chunk / BYTES_PER_MASK, mask)))
        return false;
    *mask |= bit_of(chunk);
    return true;
}

static bool has_size(const struct allocator_map *map, address_t chunk, uint64_t size)
{
    return size_before(map, chunk + CHUNK_HEADER) == size;
}

/* A chunk is taken only if its own link is sound, so other data that points to one frees none. */
static bool follow_bin(struct allocator_map *map, address_t chunk, uint64_t size)
{
    while (chunk && !glibc_is_in_fast_bin(map, chunk)) {
        address_t block = chunk + CHUNK_HEADER;
        const uint8_t *link = extents_peek(&map->extents, block, WORD);
        if (!link)
            break;
        address_t next = load_word(link) ^ block >> SAFE_LINK_SHIFT;
        if (next && !has_size(map, next, size))
            next = load_word(link);
        if (next && !has_size(map, next, size))
            break;
        if (!mark(map, chunk))
            return false;
        chunk = next;
    }
    return true;
}

static bool read_bins_before(struct allocator_map *map, address_t top_pointer)
{
    const uint8_t *heads =
        extents_peek(&map->extents, top_pointer - FAST_BIN_COUNT * WORD, FAST_BIN_COUNT * WORD);
    for (uint64_t bin = 0; heads && bin < FAST_BIN_COUNT; bin++) {
        address_t head = load_word(heads + bin * WORD);
        if (head && !has_size(map, head, SMALLEST_CHUNK + bin * BLOCK_ALIGNMENT))
            return true;
    }
    for (uint64_t bin = 0; heads && bin < FAST_BIN_COUNT; bin++)
        if (!follow_bin(map, load_word(heads + bin * WORD), SMALLEST_CHUNK + bin * BLOCK_ALIGNMENT))
            return false;
    return true;
}

static int compare_addresses(const void *left, const void *right)
{
    return compare_u64(*(const address_t *)left, *(const address_t *)right);
}

static bool search_for_arenas(struct window stretch, void *context)
{
    struct allocator_map *map = context;
    const address_t *tops = map->top_chunks.items;
    size_t count = map->top_chunks.count;
    for (uint64_t at = 0; at + WORD <= stretch.size; at += WORD) {
        address_t word = load_word(stretch.bytes + at);
        if (word - tops[0] <= tops[count - 1] - tops[0] &&
            bsearch(&word, tops, count, sizeof word, compare_addresses) &&
            !read_bins_before(map, stretch.start + at))
            return false;
    }
    return true;
}

/* The main arena is a static variable of libc.so.6, which was libc-2.NN.so before glibc 2.34. */
static bool search_c_library(struct allocator_map *map)
{
    struct regions regions = target_regions(map->extents.target);
    vector_for_each (region, &regions) {
        const char *name = region->path ? region->path + path_folder_length(region->path) : "";
        if (region->writable &&
            (strcmp(name, "libc.so.6") == 0 || strncmp(name, "libc-2.", strlen("libc-2.")) == 0) &&
            !extents_visit(&map->extents, region->start, region->end, search_for_arenas, map))
            return false;
    }
    return true;
}

bool glibc_find_fast_chunks(struct allocator_map *map)
{
    if (!map->top_chunks.count)
        return true;
    vector_sort(&map->top_chunks, compare_addresses);
    vector_for_each (arena, &map->thread_arenas)
        if (!extents_visit(&map->extents, *arena, *arena + ARENA_START_SIZE, search_for_arenas,
                           map))
            return false;
    return search_c_library(map);
}
