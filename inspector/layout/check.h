/* Checks one build against another, or an extension against an interpreter. */
#pragma once

#include "layout/compare.h"
#include "layout/input.h"
#include "layout/linkage.h"

/* A struct as each side declares it. A side that lacks the struct has NULL. */
struct struct_pair {
    const char *name;
    const struct c_struct *old;
    const struct c_struct *new;
};

/* The state of a check. Set the first two fields, and zero the rest. */
struct layout_check {
    struct layout_input *checked;
    struct layout_input *baseline;
    struct catalog *listed; /* the structs that both have */
    VECTOR(struct struct_pair) pairs;
    struct comparison comparison; /* ready for compare_structs() on each pair */

    /* If just one side is an interpreter: */
    struct layout_input *extension;
    struct layout_input *interpreter;
    unsigned other_series;    /* the extension's Python version, if not the interpreter's; or 0 */
    bool series_is_from_name; /* and not from its headers */
    struct missing_symbols missing;
};

/* Reads and pairs the named structs. With no names it pairs the usual structs, and also checks an
 * extension's version and symbols. */
MUST_CHECK bool layout_check_start(struct layout_check *check, const struct_names *names);
void layout_check_free(struct layout_check *check);

/* Returns the name of an earlier pair of the same structs, such as the tag of a typedef; or NULL.
 */
const char *layout_check_twin(const struct layout_check *check, const struct struct_pair *pair);
