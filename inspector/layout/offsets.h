/* struct layout: the offset and size, in one build of CPython, of each field that obhead reads. */
#pragma once

#include "layout/catalog.h"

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
