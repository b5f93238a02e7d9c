/* Reads numpy's arrays and numbers, for their kinds and for paths that lead into an array. */
#pragma once

#include "object/libraries/numpy_dtype.h"

struct ndarray {
    address_t fields; /* the start of the array's fields, after the PyObject */
    address_t data;
    address_t shape;
    address_t strides;
    const uint8_t *extents; /* the words at `shape` */
    const uint8_t *steps;   /* the words at `strides`, which only a path reads */
    uint32_t rank;
    uint64_t count;
    struct dtype dtype;
    bool owns_data;
};

MUST_CHECK bool ndarray_open(struct python *python, struct object object, struct ndarray *array);

/* Appends one word for each dimension, as a tuple of ints. */
void ndarray_append_tuple(struct text *out, const struct ndarray *array, const uint8_t *words);

/* Appends a little-endian number of this dtype.kind. Returns false, with no error, if it cannot. */
bool numpy_append_number(struct text *out, uint64_t kind, const uint8_t *bytes, uint64_t size);
