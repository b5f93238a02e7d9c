/*
 * Tells the pointers that own a block from stale words and from registries. A true field does the
 * same in each instance of its struct: it leads to the start of a different block of one shape. A
 * stale word hits a block by chance, and so is outscored by that block's true pointers.
 */
#pragma once

#include "heap/native/native.h"

/*
 * Sets each pointer's trust. `unexplained` is as for native_find_owners(). Many structs have one
 * size, so a second pass is better: once the blocks have parents, the path to each tells its type.
 */
MUST_CHECK bool trust_assign(struct native *native, const int32_t *unexplained, bool has_parents);
