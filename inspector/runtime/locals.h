/*
 * Follows paths that start at a frame's variable: @4712/2:order.owner, for level 2 of thread 4712.
 * The thread may be given by name and the frame by its function, and either may be left out.
 */
#pragma once

#include "object/attributes/path.h"
#include "runtime/stack.h"

enum {
    LOCAL_PATH_MARK = '@'
};

/* Follows a path that starts with "@". */
MUST_CHECK bool locals_follow_marked_path(struct python *python, const char *path,
                                          struct path_end *end);

/* Appends what comes before a variable's name. `level` counts from the innermost frame. */
void locals_format(struct text *out, const struct thread *thread, size_t level);
