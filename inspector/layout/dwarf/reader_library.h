/* libdwarf: loaded on first use, and started on sections that we have opened. */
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

/* Always false. It keeps the first cause, because the later ones follow from it. */
bool libdwarf_fail(struct libdwarf_handle *handle, const char *cause);

/* Fails the handle in `context` with this error, and frees it. Calls given no error use it too. */
void libdwarf_take_error(Dwarf_Error error, Dwarf_Ptr context);
