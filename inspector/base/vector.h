/* Growable arrays of any type. A zeroed vector is empty. */
#pragma once

#include "base/basics.h"

#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

typedef VECTOR(address_t) address_list;

/* These two return false, with the error set, when memory runs out. */
#define vector_reserve(vector, wanted) \
    ((wanted) <= (vector)->capacity || \
     vector_grow(&(vector)->items, &(vector)->capacity, (wanted), sizeof *(vector)->items))

#define vector_push(vector, ...)                    \
    (vector_reserve(vector, (vector)->count + 1) && \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

/* Loops over the vector, with `item` pointing at each element. */
#define vector_for_each(item, vector)                          \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)

/* An empty vector's items are NULL, which qsort() must not be given. */
#define vector_sort(vector, compare)                                                             \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
                     : (void)0)

/* Sorts by a uint64_t `field`, and items that are equal in it by a second one. */
#define vector_sort_by_two(vector, field, second)                             \
    sort_by_fields((vector)->items, (vector)->count, sizeof *(vector)->items, \
                   offsetof(__typeof__(*(vector)->items), field),             \
                   offsetof(__typeof__(*(vector)->items), second))
#define vector_sort_by(vector, field) vector_sort_by_two(vector, field, field)

void sort_by_fields(void *items, size_t count, size_t item_size, size_t first, size_t second);

/* In a vector sorted by a uint64_t `field`: the last item with at most `value`, or NULL. */
#define vector_last_at_most(vector, field, value)                  \
    ((__typeof__((vector)->items))last_at_most(                    \
        (vector)->items, (vector)->count, sizeof *(vector)->items, \
        offsetof(__typeof__(*(vector)->items), field), value))

static inline void *last_at_most(void *items, size_t count, size_t item_size, size_t field_offset,
                                 uint64_t value)
{
    if (!count)
        return NULL;
    char *field = (char *)items + field_offset;
    for (; count > 1; count -= count / 2)
        if (*(const uint64_t *)(field + count / 2 * item_size) <= value)
            field += count / 2 * item_size;
    return *(const uint64_t *)field <= value ? field - field_offset : NULL;
}

/* Takes any vector, also as CLEANUP(vector_free). */
void vector_free(void *vector);

bool vector_grow(void *pointer_to_items, size_t *capacity, size_t wanted, size_t item_size);
