/* Everything that `stack` says of each thread, read in one pause. */
#pragma once

#include "command/threads/likeness.h"
#include "runtime/threads.h"

struct exception_picture {
    const char *type;             /* NULL if there is no exception */
    const struct kept_ref *value; /* NULL while only its type is known */
    bool is_bare_argument;        /* `value` has not been made an instance of `type` yet */
    frame_pictures traceback;     /* innermost first */
};

struct thread_picture {
    struct thread thread; /* its `state` is 0 if it runs no Python */
    int fatal_signal;     /* that it took, or 0 */
    frame_pictures frames;
    const char *damage; /* why frames are missing, or NULL */
    bool unwinding_ended_early;
    struct exception_picture raised;
    struct exception_picture handled;
    struct likeness likeness;
};

struct thread_pictures {
    VECTOR(struct thread_picture) threads; /* the one that took a fatal signal leads */
    size_t left_out;                       /* threads that run no Python */
};

/* As the request's options ask. `result` is a zeroed struct thread_pictures. */
MUST_CHECK bool thread_pictures_take(struct album *album, void *result);
void thread_pictures_free(void *result);
