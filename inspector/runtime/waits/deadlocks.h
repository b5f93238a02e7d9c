/* Finds the deadlocks among the owners of a snapshot, from their waits alone. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Sets `snapshot->deadlocks`, and `deadlock` and `stuck_behind` in each owner. */
MUST_CHECK bool deadlocks_find(struct stack_snapshot *snapshot);
