/* An instance of libdwarf on sections that we have opened. The library is loaded on first use. */
#pragma once

#include "layout/dwarf/sections.h"
#include "target/shared_library.h"

#include <libdwarf.h>

/* The library's functions. They are loaded by the first libdwarf_start(). */
extern struct libdwarf_functions {
    LIBDWARF_FUNCTIONS(SHARED_LIBRARY_POINTER)
} libdwarf;

struct libdwarf_handle {
    struct debug_sections sections;
    void *interface;
    Dwarf_Debug debug;
    bool has_failed; /* the thread's error says why */
};

/* Open the sections first, and do not move the handle afterwards. Finish it after a failure too. */
MUST_CHECK bool libdwarf_start(struct libdwarf_handle *handle);
void libdwarf_finish(struct libdwarf_handle *handle);

/* Returns false. Only the first cause is kept, because later failures follow from it. */
bool libdwarf_fail(struct libdwarf_handle *handle, const char *cause);

/* libdwarf's error handler: marks the handle in `context` as failed, and frees the error. */
void libdwarf_take_error(Dwarf_Error error, Dwarf_Ptr context);
