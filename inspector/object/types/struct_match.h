/* Finds the C struct of a type that no kind describes, in the DWARF of the type's module. */
#pragma once

#include "base/vector.h"
#include "object/object.h"

struct struct_match {
    const struct type *type; /* as struct_match_type() gives it */
    struct module *module;   /* that defines it, or NULL */
    bool has_debug_info;
    const struct c_struct *certain; /* the proved candidate, or NULL */
    VECTOR(const struct c_struct *)
    candidates; /* structs with the type's size and members */
};

/* Returns the nearest C type that adds fields which no kind describes or measures, or NULL. */
const struct type *struct_match_type(struct python *python, const struct type *type);

/* Returns the module that defines a C type, or NULL. */
struct module *struct_match_module(struct python *python, const struct type *type);

/* Whether Cython wrote the struct, for a cdef class. */
bool struct_is_of_cython(const struct c_struct *declaration);

/* Fills in `match`, which starts zeroed. Finding no struct is not a failure. */
MUST_CHECK bool struct_match_find(struct python *python, const struct type *type,
                                  struct struct_match *match);
void struct_match_free(struct struct_match *match);

/* Finds a struct by name in the modules of the type and its bases, or else in the interpreter. */
const struct c_struct *struct_match_named(struct python *python, const struct type *type,
                                          const char *name);
