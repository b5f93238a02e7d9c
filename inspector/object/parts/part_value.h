/* What the bytes of one part of an object say. */
#pragma once

#include "object/parts/parts.h"

struct part_value {
    struct text value; /* the number, address or characters that are there */
    struct text note;  /* what that tells; may be empty */
    address_t object;  /* what it points to, if it is meant to point to an object */
};

/* For element `index` of an array, else 0. `result` starts zeroed. */
MUST_CHECK bool part_value_read(struct python *python, struct object object,
                                const struct object_parts *map, const struct part *part,
                                uint64_t index, struct part_value *result);
void part_value_free(struct part_value *result);
