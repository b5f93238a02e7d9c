/* Describes a DWARF type in C's terms: its class, its size and its name. */
#pragma once

#include "base/text.h"
#include "layout/catalog.h"
#include "layout/dwarf/dwarf_file.h"

struct c_type {
    enum c_class holds;
    uint64_t size;
    uint64_t element_size; /* 0 unless it is an array */
    struct entry inner;    /* what it is or holds, past all typedefs, qualifiers and arrays */
    const char *name;      /* the outermost typedef name of `inner`, or else its tag */
    const char *undefined; /* the tag of a struct that it points to and its unit only declares */
};

MUST_CHECK bool c_type_describe(struct die die, struct c_type *type);

/* Formats the type as in a cast: "PyObject *(*)(PyObject *, int)". */
MUST_CHECK bool c_type_format(struct die die, struct text *out);

/* Skips typedefs and qualifiers. Void has the tag 0. */
MUST_CHECK bool c_type_strip(struct die die, struct entry *entry);

/* Whether a defined struct is PyObject or starts with one. */
MUST_CHECK bool c_type_is_object(const struct entry *definition, bool *is_object);
