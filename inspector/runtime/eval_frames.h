/* Finds which of a thread's C frames runs each of its Python frames. */
#pragma once

#include "runtime/stack.h"

/* `places` gets an index into `native` for each of `stack->frames`, in rising order; and
 * `native->count` for those that lie beyond where unwinding stopped. */
MUST_CHECK bool eval_frames_find(struct python *python, const struct thread_list *list,
                                 const struct thread *thread, const struct stack *stack,
                                 const struct native_stack *native, size_t *places);
