/* Finds the thread that is collecting garbage. */
#pragma once

#include "runtime/stack.h"

struct collector_candidate {
    const struct thread *thread;
    const frame_list *frames;
    bool is_collecting;
};

/* Marks the thread that runs this interpreter's collector, if any. False if that is not known. */
bool collector_find(struct python *python, address_t interpreter,
                    struct collector_candidate *candidates, size_t count);
