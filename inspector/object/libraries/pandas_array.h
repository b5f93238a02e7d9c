/* Reads the one-dimensional arrays of pandas: an Index, or the values of an Index or a Series. */
#pragma once

#include "object/libraries/arrow_strings.h"
#include "object/libraries/numpy.h"

enum pandas_storage {
    PANDAS_OPAQUE, /* only the length is known */
    PANDAS_RANGE,
    PANDAS_NUMPY,
    PANDAS_MASKED,      /* `ndarray` has the values, and `other` says which are missing */
    PANDAS_CATEGORICAL, /* `ndarray` has positions in the Index `other` */
    PANDAS_LEVELS,      /* a MultiIndex */
    PANDAS_ARROW,
};

struct pandas_array {
    enum pandas_storage storage;
    struct object object; /* for an Index, that which has its values */
    uint64_t length;
    int64_t start; /* of a range */
    int64_t step;
    struct ndarray ndarray;
    struct object other;
    struct chunked_array chunked;
};

/* These fail, as a known class does, unless the objects are as expected. */
MUST_CHECK bool pandas_array_open(struct python *python, struct object object,
                                  struct pandas_array *array);
MUST_CHECK bool pandas_array_print_item(struct printer *printer, const struct pandas_array *array,
                                        uint64_t index);

bool pandas_is_index(struct python *python, struct object object);
bool pandas_is_array(struct python *python, struct object object);

/* Finds the one object that passes a test among the cdef attributes or the slots of another. */
MUST_CHECK bool pandas_find_field(struct python *python, struct object holder,
                                  bool (*is_wanted)(struct python *python, struct object object),
                                  struct object *found);
