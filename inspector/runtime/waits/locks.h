/* Finds the holders of plain locks and of semaphores, which only `with` blocks show. */
#pragma once

#include "runtime/stacks/snapshot.h"

/*
 * Gives holders to each wait for a lock or a semaphore that has none. `stacks` has the frames of
 * each owner. A wait becomes binding only if the holders account for all that there is to hold.
 */
MUST_CHECK bool lock_holders_find(struct stack_snapshot *snapshot, const struct stack *stacks);
