/* A map of the allocators' memory: the spans that each one manages, and the pools in them. */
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
    address_t header; /* the arena_object or mi_page_t, or the end of the chunks' heap */
    enum allocator allocator;
    bool holds_no_objects;
    bool heap_is_cut; /* the header after the heap's last chunk is damaged or unsaved */
};

struct allocator_map {
    struct extents extents;
    VECTOR(struct span) spans; /* sorted and disjoint */
    uint32_t pool_size;        /* of obmalloc; 0 if obmalloc is not in use */
    bool uses_mimalloc;
    address_t broken_chunk;          /* where the chunks of a malloc heap break off, or 0 */
    VECTOR(address_t) top_chunks;    /* the last of each of malloc's heaps */
    VECTOR(address_t) thread_arenas; /* the malloc_state of each but the main one */
    struct address_map
        fast_chunks; /* those in malloc's fast bins; glibc_fast_bins.c has the form */
    struct arena arena;
};

void allocator_map_free(struct allocator_map *map);

/* Returns the index of the first span that ends after the address, or the count of spans. */
size_t allocator_span_after(const struct allocator_map *map, address_t address);

/* Returns the span that covers the address, or NULL. */
const struct span *allocator_span_at(const struct allocator_map *map, address_t address);

/* Visits the binaries' writable data. A visit that returns false ends the walk. */
bool allocator_visit_statics(struct target *target, const struct allocator_map *map,
                             stretch_visit *visit, void *context);

/* Visits the writable memory of a range that no allocator has, such as stacks and mappings. */
bool allocator_visit_gaps(const struct allocator_map *map, address_t start, address_t end,
                          stretch_visit *visit, void *context);

/* Blocks of one size side by side: a pool of obmalloc, a page of mimalloc, or a single chunk. */
struct pool {
    address_t start; /* including the header */
    address_t end;
    address_t first; /* block */
    uint64_t block_size;
    uint32_t carved;      /* blocks that were ever handed out; 0 in a pool that is wholly free */
    address_t free[3];    /* lists, linked through each block's first word */
    uint64_t link_key[2]; /* with which a debug build of mimalloc encodes the links */
    address_t link_end;   /* what ends a list besides 0 */
};

enum {
    MAX_POOL_BLOCKS = 1 << 16,
    LARGEST_POOL_BLOCK = 512, /* of obmalloc, which leaves larger ones to malloc */
};
