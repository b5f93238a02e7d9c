/* For survey.c: how to find and read each allocator. None of them needs a symbol. */
#pragma once

#include "heap/allocators/survey.h"

enum {
    BLOCK_ALIGNMENT = 16,
};

/* Each *_read_pool() is given a pool that runs from its start to the end of the span. */

MUST_CHECK bool obmalloc_find_spans(struct python *python, struct survey *survey);
MUST_CHECK bool obmalloc_read_pool(struct python *python, const struct survey *survey,
                                   const struct span *span, struct pool *pool);

/* Without a survey: the pool around an address, if the bytes there prove one. */
bool obmalloc_pool_around(struct python *python, address_t address, struct pool *pool);
bool mimalloc_pool_around(struct python *python, address_t address, struct pool *pool);

MUST_CHECK bool mimalloc_find_spans(struct python *python, struct survey *survey);
MUST_CHECK bool mimalloc_read_pool(struct python *python, const struct span *span,
                                   struct pool *pool);

/* Goes through the memory that the other two have no part of, in the order of the addresses. */
struct glibc_search {
    struct python *python;
    struct survey *survey;
    address_t at;
    address_t limit;     /* where the next span of another allocator starts */
    bool is_after_fence; /* which malloc sets where it could not extend the main heap */
};

/* Adds what starts from `at` up to `end`, and moves `at` past it, which may be beyond `end`. */
MUST_CHECK bool glibc_find_spans(struct glibc_search *search, address_t end);
MUST_CHECK bool glibc_read_pool(struct python *python, const struct survey *survey,
                                const struct span *span, struct pool *pool);
