/* Reads numpy's arrays and numbers, for their kinds and for paths that lead into an array. */
#pragma once

#include "object/libraries/numpy_dtype.h"

struct ndarray {
    struct object object;
    address_t fields; /* the start of the array's fields, after the PyObject */
    address_t data;
    address_t shape;
    address_t strides;
    const uint8_t *extents; /* the words at `shape` */
    const uint8_t *steps;   /* the words at `strides`, once ndarray_read_steps() has read them */
    uint32_t rank;
    uint64_t count;
    struct dtype dtype;
    bool owns_data;
};

MUST_CHECK bool ndarray_open(struct python *python, struct object object, struct ndarray *array);

MUST_CHECK bool ndarray_read_steps(struct python *python, struct ndarray *array);

/* Returns the address of the item at one index for each dimension. It needs the steps. */
static inline address_t ndarray_locate(const struct ndarray *array, const uint64_t *position)
{
    address_t address = array->data;
    for (size_t i = 0; i < array->rank; i++)
        address += position[i] * load_word(array->steps + i * WORD);
    return address;
}

/* Returns an address near the middle of the items. It needs the steps. */
address_t ndarray_middle(const struct ndarray *array);

/* Appends one word for each dimension, as a tuple of ints. */
void ndarray_append_tuple(struct text *out, const struct ndarray *array, const uint8_t *words);
