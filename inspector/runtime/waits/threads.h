/* Finds what each thread is doing: whether it runs, what it waits for, and who holds that. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Sets the state and the wait of each owner, all of which are threads. `stacks` has their frames.
 */
MUST_CHECK bool thread_waits_find(struct stack_snapshot *snapshot, const struct stack *stacks);
