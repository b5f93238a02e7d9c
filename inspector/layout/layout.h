/* Loads the layout of a target's interpreter, and the structs of its extension modules. */
#pragma once

#include "base/text.h"
#include "layout/offsets.h"
#include "target/modules/module.h"

#define DEBUG_INFO_REMEDY                                                                       \
    "install this build's debug info (apt install python3-dbg, dnf debuginfo-install python3, " \
    "apk add python3-dbg), set DEBUGINFOD_URLS"

/* The remedy for an error when neither DWARF nor a proof gives a needed field. */
#define LAYOUT_REMEDY DEBUG_INFO_REMEDY ", or give --debug-file FILE or --layout FILE"

/* The files that the user chose. Each may be NULL. */
struct layout_options {
    const char *layout_file;
    const char *debug_file;
};

/* Finds the interpreter among the target's modules, and its layout. Needs no pause. */
struct layout *layout_create(struct target *target, const struct layout_options *options);
void layout_destroy(struct layout *layout);

/* Threads that share a layout hold this lock while they read more structs into it. */
void layout_lock(void);
void layout_unlock(void);

/*
 * Fills in the structs that the interpreter lacks and one of its extension modules defines, as
 * _asyncio defines a task. Only the first call for a module costs time. Having no source for
 * the module's structs is no failure: they stay absent.
 */
MUST_CHECK bool layout_extend(struct layout *layout, struct module *module);

/* Calls layout_extend() for each standard extension module that the target has loaded. */
MUST_CHECK bool layout_extend_all(struct layout *layout, struct target *target);

/* Any struct in the module's DWARF, with all its nesting. It lives as long as the layout. Fails
 * with ERROR_NOT_FOUND if the module has no such struct, or no debug info. */
const struct c_struct *layout_find_struct(struct layout *layout, struct module *module,
                                          const char *name);

/* Every struct in the module's DWARF that starts with a PyObject, under its tag and each
 * typedef name. It lives as long as the layout. Fails with ERROR_NOT_FOUND if there is no debug
 * info. */
const struct catalog *layout_object_structs(struct layout *layout, struct module *module);

/* Appends the layout as a saved one, for a snapshot to carry. It first reads the structs of the
 * standard extension modules that the target has loaded. */
MUST_CHECK bool layout_serialize(struct layout *layout, struct target *target, struct text *out);
