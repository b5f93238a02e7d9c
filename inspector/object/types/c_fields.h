/* The fields that an extension's DWARF gives its type, such as Cython's cdef attributes. */
#pragma once

#include "object/object.h"

struct c_field {
    struct c_member member;   /* its offset counts from the object's address */
    const struct type *owner; /* the type that added it */
    bool is_of_cython;        /* so a C getter of its name and owner only returns it */
};

struct c_fields {
    const struct c_field *items; /* without those that a member, the dict or the weak list names */
    size_t count;
};

/*
 * Returns the fields of the type's instances, which live as long as `python`, or NULL on failure.
 * There are none unless this machine has the debug info, and that leaves no doubt of the struct.
 */
const struct c_fields *c_fields_of(struct python *python, const struct type *type);

/* Returns the field with this name, or NULL. */
const struct c_field *c_fields_find(const struct c_fields *fields, const char *name, size_t length);
