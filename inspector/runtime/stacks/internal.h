/* The steps that reading threads and reading tasks have in common. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Marks the middle of each long run of a repeating cycle. Its first turns and its last stay. */
void stack_frames_fold(stack_frames *frames);

/* Groups the owners if the options ask for that, and marks those that are shown. */
MUST_CHECK bool stack_snapshot_choose_shown(struct stack_snapshot *snapshot);

/* Folds `described` and adds its locals from `frames`, both as the options ask. */
MUST_CHECK bool stack_snapshot_finish_frames(struct stack_snapshot *snapshot,
                                             const frame_list *frames, stack_frames *described);

MUST_CHECK bool stack_snapshot_read_exception(struct stack_snapshot *snapshot,
                                              struct thread_exception source,
                                              struct stack_exception *exception);

/* The name of the object's class. Where no object is, it is NULL and the damage is noted. */
MUST_CHECK bool stack_snapshot_read_type(struct stack_snapshot *snapshot, address_t address,
                                         const char **type);
