/* Turns the deadlocks of threads or tasks, and crowds that wait for one holder, into problems. */
#pragma once

#include "command/diagnosis/problem.h"

MUST_CHECK bool wait_problems_add_deadlocks(struct problem_list *list,
                                            const struct stack_snapshot *snapshot);
MUST_CHECK bool wait_problems_add_contention(struct problem_list *list,
                                             const struct stack_snapshot *snapshot);

/* Appends a line such as `"billing"  shop/pay.py:41  waits for shop.LOCK, held by "refunds"`. */
void wait_problems_append_owner(struct text *out, struct stack_owner *owner);
