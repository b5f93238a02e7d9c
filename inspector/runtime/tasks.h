/* Finds tasks of every kind, and reads their frames. */
#pragma once

#include "runtime/task.h"

/* Returns "asyncio", "trio" or "greenlet". */
const char *task_kind_name(enum task_kind kind);

/* Whether there are tasks of this kind, at a cost that does not depend on their number. Of
 * greenlets it can only tell that their library is loaded. */
MUST_CHECK bool tasks_may_exist(struct python *python, const struct thread_list *threads,
                                enum task_kind kind, bool *may_exist);

/*
 * Appends the tasks of one kind, each once. Of the greenlets it lists those that have started and
 * not ended, and none if `finder.find` is NULL. After a failure, those found so far remain.
 */
MUST_CHECK bool tasks_find(struct python *python, const struct thread_list *threads,
                           enum task_kind kind, struct instance_finder finder, address_list *tasks);

/* Opens a task of any kind. Any other object gives one of asyncio without a coroutine. */
MUST_CHECK bool task_open(struct python *python, address_t address, struct task *task);

/* Whether the word is the task's name or its address. */
bool task_is_called(const struct task *task, const char *word);

/* Sets the error for a word that names no task, and returns false. */
bool task_fail_not_found(const char *word);

struct task_stack {
    frame_list frames;              /* innermost first */
    const struct thread *thread;    /* that is running the task, and has its frames; or NULL */
    address_t greenlet;             /* whose frames lie between those of two coroutines, or 0 */
    struct address_map plain_codes; /* that are known to drive no greenlet */
};

/* Replaces what `stack` holds. After a failure, it has the frames that could be read. */
MUST_CHECK bool task_read_stack(struct python *python, const struct thread_list *threads,
                                const struct task *task, struct task_stack *stack);
void task_stack_free(struct task_stack *stack);
