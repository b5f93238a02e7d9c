/* Finds the threads and tasks that wait for a connection of SQLAlchemy's, and who has those. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Replaces the wait of each such owner. Call it once the owners have their final places. */
MUST_CHECK bool connection_pools_find_waits(struct stack_snapshot *snapshot);
