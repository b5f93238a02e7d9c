/* Everything that `tasks` says of each task, read in one pause. */
#pragma once

#include "command/threads/likeness.h"
#include "runtime/tasks.h"

struct task_picture {
    struct task task;
    const struct kept_ref *object;
    const struct kept_ref *awaited; /* this and the next may be NULL */
    const struct kept_ref *exception;
    VECTOR(const struct kept_ref *) gathered;
    bool is_running;
    pid_t thread; /* that is running it; 0 if that is not known */
    frame_pictures frames;
    struct likeness likeness;
};

struct task_pictures {
    VECTOR(struct task_picture) tasks; /* those that run, then those that wait; each by name */
    struct address_map by_address;
};

/* As the request's options ask. `result` is a zeroed struct task_pictures. */
MUST_CHECK bool task_pictures_take(struct album *album, void *result);
void task_pictures_free(void *result);
