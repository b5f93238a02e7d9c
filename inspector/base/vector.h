/* Growing arrays of any type. A zeroed one is empty. */
#pragma once

#include "base/basics.h"

#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* These two are false, with the error set, when memory runs out. */
#define vector_reserve(vector, wanted) \
    ((wanted) <= (vector)->capacity || \
     vector_grow(&(vector)->items, &(vector)->capacity, (wanted), sizeof *(vector)->items))

#define vector_push(vector, ...)                    \
    (vector_reserve(vector, (vector)->count + 1) && \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

/* `item` points at each in turn. */
#define vector_for_each(item, vector)                          \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)

/* qsort() must not be given the NULL of an empty one. */
#define vector_sort(vector, compare)                                                             \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
                     : (void)0)

/* Takes any vector, also as CLEANUP(vector_free). */
void vector_free(void *vector);

bool vector_grow(void *pointer_to_items, size_t *capacity, size_t wanted, size_t item_size);
