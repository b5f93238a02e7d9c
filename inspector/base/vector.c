/* Allocation and binary search for the VECTOR macros. */
#include "base/vector.h"

#include "base/error.h"

#include <string.h>

enum {
    FIRST_CAPACITY_BYTES = 128
};

/* The pointers are copied as bytes, because their type differs from one vector to the next. */

bool vector_grow(void *pointer_to_items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t count = max_u64(max_u64(wanted, 2 * *capacity), FIRST_CAPACITY_BYTES / item_size);
    void *items = NULL;
    memcpy(&items, pointer_to_items, sizeof items);
    items = reallocarray(items, count, item_size);
    if (!items)
        return fail_no_memory();
    memcpy(pointer_to_items, &items, sizeof items);
    *capacity = count;
    return true;
}

void vector_free(void *vector)
{
    VECTOR(void) any;
    memcpy(&any, vector, sizeof any);
    free(any.items);
    memset(vector, 0, sizeof any);
}

static int compare_fields(const void *left, const void *right, void *context)
{
    const size_t *words = context;
    const uint64_t *one = left;
    const uint64_t *other = right;
    size_t word = one[words[0]] != other[words[0]] ? words[0] : words[1];
    return compare_u64(one[word], other[word]);
}

void sort_by_fields(void *items, size_t count, size_t item_size, size_t first, size_t second)
{
    size_t words[] = {first / sizeof(uint64_t), second / sizeof(uint64_t)};
    if (count)
        qsort_r(items, count, item_size, compare_fields, words);
}
