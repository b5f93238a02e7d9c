/* Finds what a task waits for, from its frames and by the rules of its library. */
#pragma once

#include "runtime/async_managers.h"
#include "runtime/libraries/gevent.h"
#include "runtime/stacks/snapshot.h"

/* Set `snapshot`, and zero the rest. */
struct task_wait_reader {
    struct stack_snapshot *snapshot;
    struct address_map roles; /* of each code object that has been seen */
    struct async_managers managers;
    address_list awaited;
    struct gevent_waits gevent;
    struct address_map timed_greenlets; /* those that a Timeout of eventlet will interrupt */
};

void task_wait_reader_free(struct task_wait_reader *reader);

/* Finds the objects that will wake greenlets. Call it before the wait of a greenlet is read. */
MUST_CHECK bool task_wait_reader_find_wakers(struct task_wait_reader *reader);

/* Fills in the wait of an owner whose frames have been described, apart from its holders. */
MUST_CHECK bool task_wait_read(struct task_wait_reader *reader, const struct task_stack *stack,
                               struct stack_owner *owner);
