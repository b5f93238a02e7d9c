/* Finds what a stack is inside a `with` on. That is the only record of who holds a plain Lock. */
#pragma once

#include "runtime/stack.h"
#include "runtime/waits/peek.h"

/*
 * Replaces `managers` by the context managers of these frames, with those that were entered for
 * them: the lock of a Condition or of a like wrapper, the blocks of a generator, and the contents
 * of an ExitStack. A lock that may have been released inside its block is left out.
 */
MUST_CHECK bool managers_find(struct python *python, const frame_list *frames,
                              address_list *managers);

bool managers_include(const address_list *managers, address_t wanted);
