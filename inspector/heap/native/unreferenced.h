/* Finds the blocks that nothing in use points to. C code has most likely leaked them. */
#pragma once

#include "heap/native/native.h"

struct unreferenced_group {
    uint64_t class; /* the index of a name; 0 without a vtable */
    uint64_t size;  /* of each block */
    uint64_t count;
    uint64_t bytes;
    address_t example;
};

struct unreferenced {
    bool *by_block;
    VECTOR(struct unreferenced_group) groups; /* the most bytes first */
    uint64_t bytes;
};

/* Whether enough memory has no owner to be worth the search, which reads the whole heap again. */
bool unreferenced_may_matter(const struct native *native);

/* The blocks must have their owners. `unreferenced` starts zeroed. */
MUST_CHECK bool unreferenced_find(const struct native *native, struct unreferenced *unreferenced);
void unreferenced_free(struct unreferenced *unreferenced);
