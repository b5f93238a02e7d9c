/* Finds and reads the tasks of trio, and describes the functions in which they wait. */
#pragma once

#include "runtime/task.h"
#include "runtime/wait_rule.h"

extern const struct wait_rule trio_wait_rules[];

/* These append the Runner of each trio.run() in the interpreter, and the tasks of those. */
MUST_CHECK bool trio_list_runners(struct python *python, address_t interpreter,
                                  address_list *runners);
MUST_CHECK bool trio_find_tasks(struct python *python, address_t interpreter, address_list *tasks);

bool trio_is_task(struct python *python, const struct type *type);

/* Fills in the task, and finds the object that it keeps as its name. */
MUST_CHECK bool trio_read_task(struct python *python, struct object object, struct task *task,
                               address_t *name);

/* Whether the task sleeps until it is rescheduled, and whether a deadline will then cancel it. */
MUST_CHECK bool trio_read_sleep(struct python *python, address_t task, bool *is_asleep,
                                bool *has_deadline);
