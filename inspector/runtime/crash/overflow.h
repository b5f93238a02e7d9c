/* Recognises an overflow of the C stack, and finds the calls that filled it. */
#pragma once

#include "runtime/crash/site.h"
#include "runtime/stacks/frames.h"

typedef VECTOR(const struct stack_frame *) frame_references;

bool overflow_caused_fault(const struct crash_site *site);

struct recursion {
    frame_references cycle; /* in the order of their first call; empty without a recursion */
    uint64_t depth;         /* how often its most frequent call is on the stack */
};

/* The calls need not repeat in a fixed order, as those of a parser do not. */
MUST_CHECK bool recursion_find(const stack_frames *frames, struct recursion *recursion);
