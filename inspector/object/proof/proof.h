/* A layout that is not from the target's own DWARF is proved against the target before use. */
#pragma once

#include "object/type.h"

/*
 * Fails if the structs of the basic objects are not the target's. In the private structs it moves
 * each field to where the target has it, or flags it as unproved.
 */
MUST_CHECK bool proof_make(struct python *python);

/* Whether the type's size and members are those of this struct. */
bool proof_fits_type(const struct python *python, const struct c_struct *declaration,
                     const struct type *type);

/* Before 3.7 a static variable heads the interpreters, and a stripped binary does not name it. */
MUST_CHECK bool proof_find_interpreter_head(struct python *python, address_t *variable);
