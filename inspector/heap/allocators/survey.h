/* What the allocators have made of the target's memory: spans, and the blocks within them. */
#pragma once

#include "heap/allocators/extents.h"
#include "object/read.h"

enum allocator {
    ALLOCATOR_OBMALLOC,
    ALLOCATOR_MIMALLOC,
    ALLOCATOR_MALLOC, /* glibc's */
    ALLOCATOR_COUNT,
};

/* An arena of obmalloc, a page of mimalloc, or a few neighbouring chunks of malloc. */
struct span {
    address_t start;
    address_t end;
    address_t header; /* its arena_object or mi_page_t; for chunks, the end of their heap */
    enum allocator allocator;
    bool holds_no_objects;
    bool heap_is_cut; /* the header after the last chunk of its heap is damaged, or was not saved */
};

struct survey {
    struct extents extents;
    VECTOR(struct span) spans; /* sorted and disjoint */
    uint32_t pool_size;        /* obmalloc's; 0 where that is not in use */
    bool uses_mimalloc;
    address_t broken_chunk; /* where one of malloc's heaps is cut, or 0 */
};

/* The target must be a core, or captured. */
MUST_CHECK bool survey_make(struct python *python, struct survey *survey);
void survey_free(struct survey *survey);

/* The index of the first span that ends after the address; the count of spans if none does. */
size_t survey_span_after(const struct survey *survey, address_t address);

/* NULL outside every span. */
const struct span *survey_span_at(const struct survey *survey, address_t address);

/* The binaries' writable data, a stretch at a time. A visit that returns false ends the walk. */
bool survey_visit_statics(struct target *target, const struct survey *survey, stretch_visit *visit,
                          void *context);

/* The same for all writable memory that no allocator has: stacks and direct mappings too. */
bool survey_visit_gaps(const struct survey *survey, address_t start, address_t end,
                       stretch_visit *visit, void *context);

/* Blocks of one size side by side: a pool of obmalloc, a page of mimalloc, or a single chunk. */
struct pool {
    address_t start; /* with its header */
    address_t end;
    address_t first; /* block */
    uint64_t block_size;
    uint32_t carved;      /* blocks that were ever handed out; 0 in a pool that is wholly free */
    address_t free[3];    /* lists, linked through each block's first word */
    uint64_t link_key[2]; /* what a debug build of mimalloc hides the links with */
    address_t link_end;   /* what ends a list besides 0 */
};

/* `start` is the span's, or the end of the pool before. Even on failure `pool->end` moves on. */
MUST_CHECK bool span_read_pool(struct python *python, const struct survey *survey,
                               const struct span *span, address_t start, struct pool *pool);

enum {
    MAX_POOL_BLOCKS = 1 << 16,
    LARGEST_POOL_BLOCK = 512, /* of obmalloc, which leaves larger ones to malloc */
};

struct free_blocks {
    uint32_t count;
    address_t broken_at; /* a free block whose link leads astray, or the pool's start; else 0 */
    uint64_t bits[MAX_POOL_BLOCKS / 64];
};

/* Follows the pool's free lists as far as they are sound. */
MUST_CHECK bool pool_find_free(struct python *python, const struct pool *pool,
                               struct free_blocks *blocks);

static inline bool is_free_block(const struct free_blocks *blocks, uint64_t index)
{
    return blocks->count && blocks->bits[index / 64] >> index % 64 & 1;
}

/* Its neighbours are the blocks `index` - 1 and + 1, or those of the pools on either side. */
struct block {
    address_t start;
    uint64_t index;
    const struct span *span;
    struct pool pool;
};

/* The block, in use or on a free list, that covers the address. False if there is none. */
bool survey_block_at(struct python *python, const struct survey *survey, address_t address,
                     struct block *block);

/* Whether it is on one of its pool's free lists. */
bool block_is_free(struct python *python, const struct block *block);

/*
 * For a block of malloc's that seems to start with an object: whether the count is a link instead.
 * The chunks in glibc's fast bins are marked as in use, and only their first word has changed.
 */
bool glibc_starts_with_link(const struct survey *survey, address_t block);
