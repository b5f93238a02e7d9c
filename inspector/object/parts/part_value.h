/* Reads the value of one part of an object, and explains it in a note. */
#pragma once

#include "object/parts/parts.h"

struct part_value {
    struct text value; /* the number, address or characters that are there */
    struct text note;  /* the explanation, which may be empty */
    address_t object;  /* the referent, if the part is an object pointer */
};

/* Reads element `index` of the part, which is 0 unless it is an array. `result` starts zeroed. */
MUST_CHECK bool part_value_read(struct python *python, struct object object,
                                const struct object_parts *map, const struct part *part,
                                uint64_t index, struct part_value *result);
void part_value_free(struct part_value *result);
