/* Finds a thread that blocks its event loop while it waits for that loop: for a plain lock that a
 * suspended task holds, or for a coroutine that it has submitted. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Call it after the other holders are found. `stacks` has the frames of each owner, all of them
 * threads. */
MUST_CHECK bool event_loop_holders_find(struct stack_snapshot *snapshot,
                                        const struct stack *stacks);
