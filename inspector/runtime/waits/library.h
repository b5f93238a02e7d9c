/* Recognises the waits that the standard library implements in Python, on top of a plain lock. */
#pragma once

#include "runtime/stack.h"
#include "runtime/waits/wait.h"

/* Whether these are the globals of one of the modules that implement threads and their waits. */
bool library_has_globals(struct python *python, address_t globals);

/*
 * Replaces `wait` by the outermost wait of threading, queue, concurrent.futures or importlib that
 * these frames build on it, and sets its level, which may be past the last frame. `wait` is what
 * the innermost frame is known to be blocked in, or is zeroed. No holders are set. Details are
 * allocated in `arena`.
 */
void library_wait_find(struct python *python, const frame_list *frames, struct arena *arena,
                       struct wait *wait);
