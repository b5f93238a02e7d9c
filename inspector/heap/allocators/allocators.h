/* The functions that find and read each allocator. None of them needs a symbol. */
#pragma once

#include "heap/allocators/allocator_map.h"

enum {
    BLOCK_ALIGNMENT = 16,
};

/* Each *_read_pool() is given a pool that runs from its start to the end of the span. */

MUST_CHECK bool obmalloc_find_spans(struct python *python, struct allocator_map *map);
MUST_CHECK bool obmalloc_read_pool(struct python *python, const struct allocator_map *map,
                                   const struct span *span, struct pool *pool);

/* These find the pool around an address without a map, if the bytes there prove one. */
bool obmalloc_pool_around(struct python *python, address_t address, struct pool *pool);
bool mimalloc_pool_around(struct python *python, address_t address, struct pool *pool);

MUST_CHECK bool mimalloc_find_spans(struct python *python, struct allocator_map *map);
MUST_CHECK bool mimalloc_read_pool(struct python *python, const struct span *span,
                                   struct pool *pool);

/* The state of a search for malloc's heaps, in the memory that no other allocator has. */
struct glibc_search {
    struct python *python;
    struct allocator_map *map;
    address_t at;
    address_t limit;     /* where the next span of another allocator starts */
    bool is_after_fence; /* a fence marks where malloc could not extend the main heap */
};

/* Adds the spans that start from `at` up to `end`. Moves `at` past them, possibly beyond `end`. */
MUST_CHECK bool glibc_find_spans(struct glibc_search *search, address_t end);
MUST_CHECK bool glibc_read_pool(struct python *python, const struct allocator_map *map,
                                const struct span *span, struct pool *pool);

/* The chunks in fast bins are marked as in use. This notes them, once the spans are sorted. */
MUST_CHECK bool glibc_find_fast_chunks(struct allocator_map *map);

/*
 * Whether the first word of a malloc block is a fast bin's link, and not an object's count. That
 * shows a chunk that no bin leads to, because a thread was moving it or its list is damaged.
 */
bool glibc_starts_with_link(const struct allocator_map *map, address_t block);
