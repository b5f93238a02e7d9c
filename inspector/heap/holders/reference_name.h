/* Formats a reference as a step of a path. */
#pragma once

#include "heap/graph/references.h"

/* A step with no Python syntax is in angle brackets: `.<tp_mro>`, `{<key>}`, `[<shop.User …>]`. */
struct reference_name {
    const char *text;
    const char *pattern; /* `[*]` and the like for a container's item; else as `text` */
    const char *name;    /* for a key that is an identifier, `.name`; else NULL */
    bool is_python;
};

MUST_CHECK bool reference_name_make(struct python *python, struct object holder,
                                    const struct reference *reference, struct arena *arena,
                                    struct reference_name *reference_name);

/* Whether the reference leads from an object to its __dict__. */
bool reference_is_namespace(const struct reference *reference);
