/* Prints the items of numpy's arrays. */
#pragma once

#include "object/libraries/numpy.h"

/* Whether ndarray_print_item() can decode items of this dtype. */
bool numpy_has_text(const struct dtype *dtype);

/* Prints the item at one index for each dimension. It needs the array's steps. */
MUST_CHECK bool ndarray_print_item(struct printer *printer, const struct ndarray *array,
                                   const uint64_t *position);
