/*
 * --children, for any command that declares CHILDREN_OPTION. The command runs once for each Python
 * process of the tree, in a session of its own, so one process is paused or copied at a time.
 */
#pragma once

#include "command/answer.h"

/* A `fill` like answer_run_command(), whose report holds those answers. */
bool children_run_command(struct answer *answer, struct report *report);
