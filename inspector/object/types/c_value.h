/* Reads the value of a C field that DWARF describes. */
#pragma once

#include "object/object.h"

/* Reads a field, or a part of one. A NULL object pointer is unset. */
MUST_CHECK bool c_value_get(struct python *python, address_t object, const struct c_member *member,
                            struct member_value *value);
