/* Finds equal strings, bytes, numbers and tuples that are separate objects. */
#pragma once

#include "heap/waste/savings.h"

enum {
    VALUE_PARTS = 256 /* values are divided by hash, so that each part's table fits in the cache */
};

/* One worker's values. Each part is a list of chunks, which all come from one array: that is
 * cheaper to map than a growing array for each part. */
struct value_store {
    _Alignas(CACHE_LINE) struct value_chunk *chunks;
    size_t used;
    struct {
        struct value_chunk *latest;
        size_t count;
    } parts[VALUE_PARTS];
    VECTOR(struct copies) table; /* for the part that the worker is counting */
};

/* The values seen so far. A zeroed struct is empty. */
struct duplicates {
    struct value_store workers[MAX_WORKERS];
    VECTOR(struct hashed_value) long_strings; /* of which only the start has been hashed */
    address_t types[KIND_COUNT];
};

void duplicates_free(struct duplicates *duplicates);

/* Records the object if it is a value that could be shared. */
MUST_CHECK bool duplicates_note(struct duplicates *duplicates, struct worker *worker,
                                const struct heap_object *found);

/* Adds the copies among all recorded values to the savings. `is_fixed` is by id. */
MUST_CHECK bool duplicates_count(struct duplicates *duplicates, struct heap *heap,
                                 const bool *is_fixed, struct savings *savings);
