/* Lists the differences between two builds of one struct. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "layout/catalog.h"

enum difference_kind {
    DIFFERENCE_APPEARED,
    DIFFERENCE_VANISHED,
    DIFFERENCE_RESIZED,
    DIFFERENCE_RETYPED,
    DIFFERENCE_MOVED,
};

struct difference {
    enum difference_kind kind;
    const char *field; /* its path, or NULL for the struct as a whole */

    /* With offsets from the start of the struct. Of a whole struct, only the size is set. */
    struct c_member old;
    struct c_member new;

    /*
     * For a moved member: the first change that caused the move, or NULL; and whether the member
     * moved by the same distance as the previous difference.
     */
    const char *cause;
    bool follows;
};

enum strictness {
    COMPARE_SPELLINGS, /* two builds of one source: a type's name matters */
    COMPARE_MACHINE,   /* two sides of an interface: only what the compiled code relies on */
    COMPARE_PLACES,    /* the stable ABI, under which CPython renames and splits fields in place */
};

/* The caller sets the first two members and zeroes the rest. */
struct comparison {
    enum strictness strictness;
    const struct catalog *listed; /* structs compared on their own, so not again where nested */

    struct arena arena;
    VECTOR(struct difference) differences;
};

/* Replaces the differences. One of the structs may be NULL. */
MUST_CHECK bool compare_structs(struct comparison *comparison, const struct c_struct *old,
                                const struct c_struct *new);
void comparison_free(struct comparison *comparison);
