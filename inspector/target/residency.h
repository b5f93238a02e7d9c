/* Which pages of a target are in memory, shared with another process, swapped out or untouched. */
#pragma once

#include "target/footprint.h"
#include "target/target.h"

/*
 * Returns the residency at the moment of a copy or a core, or else that of a process now, which
 * takes no pause. It is valid as long as a window. NULL on failure.
 */
const struct residency *target_residency(struct target *target);
