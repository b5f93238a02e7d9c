/* Checks a layout that is not from the target's own DWARF against the target, before its use. */
#pragma once

#include "object/type.h"

/*
 * Fails if the structs of the basic objects are not the target's. In the private structs, moves
 * each field to where the target has it, or flags it as unproved.
 */
MUST_CHECK bool proof_make(struct python *python);
