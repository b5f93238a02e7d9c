/* Converts DWARF struct definitions into the structs of a catalog. */
#pragma once

#include "base/address_map.h"
#include "layout/catalog.h"
#include "layout/dwarf/units.h"

struct undecided_pointer {
    struct c_member *member;
    size_t tag; /* its position in undefined_tags */
};

/* The caller sets the first three members and zeroes the rest. */
struct struct_reader {
    struct units *units;
    struct catalog *catalog;
    const char *paths; /* as in struct selection */

    struct arena scratch;
    struct address_map types;
    VECTOR(const char *) undefined_tags;
    VECTOR(struct undecided_pointer) undecided;
    unsigned depth;
};

/* NULL on failure. */
const struct c_struct *struct_reader_read(struct struct_reader *reader,
                                          const struct entry *definition, const char *name);

/* Classifies the pointers to structs that were only declared where they were met. */
MUST_CHECK bool struct_reader_finish(struct struct_reader *reader);
void struct_reader_free(struct struct_reader *reader);
