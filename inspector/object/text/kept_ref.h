/* An object's type name and repr, read now so that they can be shown after the process resumes. */
#pragma once

#include "object/text/repr.h"

struct kept_ref {
    address_t address;
    const char *type; /* NULL if no object is there */
    struct text repr; /* its bytes lie in the arena */
    bool is_cut;
    const char *damage; /* why part of the repr is marked as unreadable, or NULL */
};

MUST_CHECK bool kept_ref_make(struct python *python, address_t address, struct repr_budget budget,
                              struct arena *arena, struct kept_ref *ref);
