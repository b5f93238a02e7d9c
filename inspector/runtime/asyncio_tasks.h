/* Finds and reads the tasks of asyncio, whether _asyncio or asyncio.tasks implements them. */
#pragma once

#include "runtime/task.h"

/* Appends the tasks on the interpreter's lists. After a failure, those found so far remain. */
MUST_CHECK bool asyncio_find_tasks(struct python *python, const struct thread_list *threads,
                                   address_t interpreter, address_list *tasks);

/* Whether that would find any. It reads no task. */
MUST_CHECK bool asyncio_has_tasks(struct python *python, const struct thread_list *threads,
                                  address_t interpreter, bool *has_tasks);

/* Fills in the task, and finds the object that it keeps as its name, which may be 0. */
MUST_CHECK bool asyncio_read_task(struct python *python, struct object object, struct task *task,
                                  address_t *name);

MUST_CHECK bool asyncio_is_pending(struct python *python, address_t future, bool *is_pending);
