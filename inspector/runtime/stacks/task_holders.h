/* Finds the holders of what tasks wait for. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Call it once every task has its wait and its final place. */
MUST_CHECK bool task_holders_find(struct stack_snapshot *snapshot);
