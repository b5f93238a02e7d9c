/* Finds frames that repeat: recursion to fold, and owners with equal stacks to group. */
#pragma once

#include "runtime/stacks/snapshot.h"

/* Marks the middle of each long recursion as folded. The first repeats and the last one stay. */
void stack_frames_fold(stack_frames *frames);

/* Groups the owners if the options ask for that, and marks those that are shown. */
MUST_CHECK bool stack_snapshot_choose_shown(struct stack_snapshot *snapshot);
