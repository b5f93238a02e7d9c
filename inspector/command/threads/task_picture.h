/* Everything that `tasks` says of each task, read in one pause. */
#pragma once

#include "command/threads/likeness.h"
#include "runtime/tasks.h"

enum {
    MOST_NAMED = 4 /* of the tasks that one line of text speaks of */
};

typedef VECTOR(const struct kept_ref *) ref_list;

/* A lock, a queue or their like, with the tasks that have to do with it. */
struct primitive_picture {
    size_t waiter_count;
    size_t holder_count;
    const struct kept_ref *holders[MOST_NAMED];
};

struct task_picture {
    struct task task;
    const struct kept_ref *object;
    const struct kept_ref *awaited; /* this and the next may be NULL */
    const struct kept_ref *exception;
    ref_list gathered;
    ref_list waiting_for; /* these two are as in struct primitives */
    ref_list entered;
    bool is_running;
    pid_t thread; /* that is running it; 0 if that is not known */
    frame_pictures frames;
    frame_pictures traceback; /* of `exception` */
    struct likeness likeness;
};

struct task_pictures {
    VECTOR(struct task_picture) tasks; /* those that run, then those that wait; each by name */
    struct address_map by_address;
    struct address_map primitives; /* of each that some task waits for */
};

/* As the request's options ask. `result` is a zeroed struct task_pictures. */
MUST_CHECK bool task_pictures_take(struct album *album, void *result);
void task_pictures_free(void *result);
