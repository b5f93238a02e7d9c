/* Finds and reads the tasks of asyncio, whether _asyncio or asyncio.tasks implements them. */
#pragma once

#include "object/frames/future.h"
#include "runtime/stack.h"

struct task {
    address_t address;
    const char *name; /* NULL before 3.8; it lives as long as `python` does */
    enum future_state state;
    address_t coroutine;
    address_t awaited;   /* the future that will wake it, or 0 */
    address_t exception; /* that it ended with, or 0 */
};

/* Appends the tasks on the interpreter's lists. After a failure, those found so far remain. */
MUST_CHECK bool tasks_find(struct python *python, const struct thread_list *threads,
                           address_t interpreter, address_list *tasks);

MUST_CHECK bool task_open(struct python *python, address_t address, struct task *task);

/* Lists the frames of the task's coroutines, innermost first. For a running task they come from the
 * stack of `*thread`, which is NULL for any other task. */
MUST_CHECK bool task_frames(struct python *python, const struct thread_list *threads,
                            const struct task *task, frame_list *frames,
                            const struct thread **thread);

/* Appends the futures that gather() waits for, if this future is its result. */
MUST_CHECK bool future_list_gathered(struct python *python, address_t future,
                                     address_list *gathered);
