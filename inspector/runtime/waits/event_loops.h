/* Finds the suspended task that holds a plain lock for which its own event loop is now blocked. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Call it after lock_holders_find(). `stacks` has the frames of each owner, all of them threads. */
MUST_CHECK bool event_loop_holders_find(struct stack_snapshot *snapshot,
                                        const struct stack *stacks);
