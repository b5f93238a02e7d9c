/* Finds what a stack is inside a `with` on. That is the only record of who holds a plain Lock. */
#pragma once

#include "runtime/stack.h"
#include "runtime/waits/peek.h"

/*
 * Appends the context managers of these frames, with those that a manager has entered for them: the
 * lock of a Condition or of a like wrapper, the blocks of a @contextmanager's generator, and the
 * contents of an ExitStack. A lock that a Condition's wait() has released is left out.
 */
MUST_CHECK bool managers_find(struct python *python, const frame_list *frames,
                              address_list *managers);
