/* Reads a catalog from a binary's DWARF. */
#pragma once

#include "layout/catalog.h"
#include "target/modules/binary.h"

enum selection_kind {
    SELECT_NAMED,
    SELECT_OBJECTS, /* every struct that starts with a PyObject */
    SELECT_ALL,     /* a later struct of a name has an entry "name{member}" of its own */
};

/* Which structs to read. */
struct selection {
    enum selection_kind kind;
    const char *const *spellings; /* for SELECT_NAMED, each in a form that fields.def describes */
    size_t count;                 /* SELECT_ALL takes plain names, to read only those */

    /* The inside of a large member is left out unless one of these paths passes through it, as
     * "a.b c[0].d" pass through a and c. NULL leaves nothing out. */
    const char *paths;
};

/* Takes the result of binary_debug_file(). Each spelling gets an entry, found or not. */
struct catalog *dwarf_catalog_read(struct binary *debug_file, const struct selection *selection);
