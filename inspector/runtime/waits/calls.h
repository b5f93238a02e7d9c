/* Describes the system call in which a thread waits, with the file, socket or process behind it. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Sets the thread's wait and its `call`, from what must be read in the snapshot's own moment. */
MUST_CHECK bool call_wait_find(struct stack_snapshot *snapshot, const struct blocked_call *call,
                               struct stack_owner *owner);

/* Adds sockets' addresses and other processes to the waits of the shown threads. The kernel's
 * tables are slow to read, so call this once the process runs again. */
MUST_CHECK bool call_waits_complete(struct stack_snapshot *snapshot);
