/* Reads the length and the strings of a pyarrow.ChunkedArray, in which pandas 3 keeps its labels.
 */
#pragma once

#include "object/object.h"

struct chunked_array {
    address_t chunks; /* an array of shared_ptr<Array> */
    uint64_t chunk_count;
    uint64_t length;
    uint32_t offset_size; /* of a string's offset; 0 if the elements are no strings */
};

/* Fails, as a known class does, unless the object is as expected. */
MUST_CHECK bool chunked_array_open(struct python *python, struct object object,
                                   struct chunked_array *array);

/* Prints a string, or `missing` for a null. */
MUST_CHECK bool chunked_array_print_string(struct printer *printer,
                                           const struct chunked_array *array, uint64_t index,
                                           const char *missing);
