/* Reads tp_methods and tp_getset, the C functions that a type shows as attributes. */
#pragma once

#include "base/vector.h"
#include "object/object.h"

struct definition {
    const char *name;
    address_t function; /* a method's, or the getter; a getset may have none */
    address_t setter;
    uint64_t flags; /* a method's */
};

typedef VECTOR(struct definition) definition_list;

/* Each appends the type's own definitions. After a failure, those read so far remain. */
MUST_CHECK bool definitions_of_methods(struct python *python, const struct type *type,
                                       definition_list *list);
MUST_CHECK bool definitions_of_getsets(struct python *python, const struct type *type,
                                       definition_list *list);
