/* Finds equal strings, bytes, numbers and tuples that are separate objects. */
#pragma once

#include "heap/waste/savings.h"

enum {
    VALUE_PARTS = 256 /* values are divided by hash, so that each part's table fits in the cache */
};

typedef VECTOR(struct hashed_value) hashed_values;

/* The values seen so far. A zeroed struct is empty. */
struct duplicates {
    struct {
        _Alignas(CACHE_LINE) hashed_values parts[VALUE_PARTS];
    } workers[MAX_WORKERS];
    hashed_values long_strings; /* of which only the start has been hashed */
    address_t types[KIND_COUNT];
};

void duplicates_free(struct duplicates *duplicates);

/* Records the object if it is a value that could be shared. */
MUST_CHECK bool duplicates_note(struct duplicates *duplicates, struct worker *worker,
                                const struct heap_object *found);

/* Adds the copies among all recorded values to the savings. */
MUST_CHECK bool duplicates_count(struct duplicates *duplicates, struct heap *heap,
                                 struct savings *savings);
