/* A layout that is not from the target's own DWARF is proved against the target before use. */
#pragma once

#include "object/type.h"

/*
 * Fails if the structs of the basic objects are not the target's. In the private structs it moves
 * each field to where the target has it, or flags it as unproved.
 */
MUST_CHECK bool proof_make(struct python *python);
