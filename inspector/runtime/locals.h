/*
 * Follows paths that start at a frame's variable: @4712/2:order.owner, for level 2 of thread 4712.
 * A thread's name or a task's name or address may stand for the thread, and a function for the
 * level. Either may be left out.
 */
#pragma once

#include "object/attributes/path.h"
#include "runtime/task.h"

enum {
    LOCAL_PATH_MARK = '@'
};

/* Follows a path that starts with "@". The tasks are searched only if no thread fits. */
MUST_CHECK bool locals_follow_marked_path(struct python *python, struct instance_finder finder,
                                          const char *path, struct path_end *end);

/* Appends what comes before a variable's name. `level` counts from the innermost frame. */
void locals_format(struct text *out, const struct thread *thread, size_t level);
void locals_format_task(struct text *out, address_t task, const char *name, size_t level);
