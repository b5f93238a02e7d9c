/* libdwarf: loaded on first use, and started on sections that we have opened. */
#pragma once

#include "layout/dwarf/sections.h"

#include <libdwarf.h>

/* clang-format off */
#define LIBDWARF_FUNCTIONS(each) \
    each(attr) each(attrlist) each(child) each(dealloc) \
    each(dealloc_attribute) each(dealloc_die) each(dealloc_error) each(dieoffset) \
    each(errmsg) each(find_die_given_sig8) each(formsdata) each(formsig8) \
    each(formstring) each(formudata) each(get_die_infotypes_flag) each(global_formref) \
    each(next_cu_header_d) each(object_finish) each(object_init_b) each(offdie_b) \
    each(set_de_alloc_flag) each(set_tied_dbg) each(siblingof_b) each(tag) \
    each(whatattr) each(whatform)
/* clang-format on */

/* libdwarf.tag is dwarf_tag, once a handle has been started. */
struct libdwarf_functions {
#define POINTER_TO(name) __typeof__(dwarf_##name) *(name);
    LIBDWARF_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
};

extern struct libdwarf_functions libdwarf;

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
