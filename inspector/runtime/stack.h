/* Reads the Python frames of a thread. */
#pragma once

#include "object/frames/frame.h"
#include "runtime/threads.h"

typedef VECTOR(struct frame) frame_list;

struct stack {
    frame_list frames;  /* those that a traceback shows, innermost first */
    frame_list hidden;  /* those being set up, which already hold references */
    const char *damage; /* why some are missing, or NULL */
};

/* Fills in `stack`, which starts zeroed. Damage is not a failure. */
MUST_CHECK bool stack_read(struct python *python, const struct thread *thread, struct stack *stack);
void stack_free(struct stack *stack);
