/* Where one build of CPython keeps each field that obhead reads. */
#pragma once

#include "base/text.h"
#include "layout/catalog.h"
#include "target/modules/module.h"

/* All zero where this build has no such field. */
struct field {
    uint32_t offset; /* from the start of the struct that the table lists it under */
    uint32_t size;   /* for an array, of one element */
    uint32_t count;  /* for an array, as declared */
    uint8_t bit_shift;
    uint8_t bit_width;
    bool present;
    bool is_signed : 1;
    bool is_unproved : 1; /* the build has it, but it was not found in the target */
};

/* All zero where this build has no such struct. */
struct shape {
    uint32_t size;
    bool is_unproved; /* as some of its fields are */
    const struct c_struct *declaration;
};

enum layout_source {
    LAYOUT_FROM_DWARF,
    LAYOUT_BUILT_IN,
    LAYOUT_FROM_FILE,
};

struct layout {
/* These macros let code read `layout->type.basicsize.offset` and `layout->type.shape.size`. */
#define STRUCT(name, spellings, fields) \
    struct {                            \
        struct shape shape;             \
        fields                          \
    } name;
#define NEED(name, spellings) struct field name;
#define MAYBE(name, spellings) struct field name;
#include "layout/fields.def"

    enum layout_source source;
    const char *origin; /* the file that it was read from, or the built-in layout's name */
    struct module *interpreter;
    struct layout_catalogs *catalogs;

    uint32_t version;              /* the target's, as sys.hexversion; 0 until it is needed */
    bool has_assumed_structs;      /* some are not from the target's own DWARF */
    struct assumption *assumption; /* layout/relocation.h; NULL until a proof is made */
};

#define DEBUG_INFO_REMEDY                                                                       \
    "install this build's debug info (apt install python3-dbg, dnf debuginfo-install python3, " \
    "apk add python3-dbg), set DEBUGINFOD_URLS"

/* The remedy for an error when neither DWARF nor a proof gives a needed field. */
#define LAYOUT_REMEDY DEBUG_INFO_REMEDY ", or give --debug-file FILE or --layout FILE"

/* Each may be NULL. */
struct layout_options {
    const char *layout_file;
    const char *debug_file;
};

/* Finds the interpreter among the target's modules, and its layout. Needs no pause. */
struct layout *layout_create(struct target *target, const struct layout_options *options);
void layout_destroy(struct layout *layout);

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
