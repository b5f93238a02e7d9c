/* Reads a type object from the target, with its bases, members and kind, and caches it. */
#pragma once

#include "object/type.h"

const struct type *type_load(struct python *python, address_t address);

/* Finds the struct at a KIND_SHAPE(). `shape` is zeroed unless the type's instances have it. */
MUST_CHECK bool type_load_shape(struct python *python, const struct type *type, size_t place,
                                struct shape *shape);

/* Returns the type at an address, which lives as long as `python`; NULL and an error if none. */
static inline const struct type *type_at(struct python *python, address_t address)
{
    const struct type *known = address_map_get(&python->types, address);
    return known ? known : type_load(python, address);
}
