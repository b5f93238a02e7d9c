/* Finds which workers of a ThreadPoolExecutor can complete the futures that owners wait for. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Gives holders to the waits for futures. `stacks` has the frames of each owner. */
MUST_CHECK bool pool_holders_find(struct stack_snapshot *snapshot, const struct stack *stacks);
