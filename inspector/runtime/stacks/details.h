/* Reads the details that a thread and a task both have: locals and exceptions. */
#pragma once

#include "runtime/stacks/groups.h"

/* Folds `described` and adds its locals from `frames`, both as the options ask. */
MUST_CHECK bool stack_snapshot_finish_frames(struct stack_snapshot *snapshot,
                                             const frame_list *frames, stack_frames *described);

MUST_CHECK bool stack_snapshot_read_exception(struct stack_snapshot *snapshot,
                                              struct thread_exception source,
                                              struct stack_exception *exception);

/* Reads the name of an object's class. Where no object is, it is NULL and the damage is noted. */
MUST_CHECK bool stack_snapshot_read_type(struct stack_snapshot *snapshot, address_t address,
                                         const char **type);
