/* Finds the locks and the timeouts whose `async with` block a suspended task is in. Only its frames
 * show that, since a lock of asyncio does not record its holder. */
#pragma once

#include "runtime/task.h"

/* A zeroed one is ready, and can be used for one task after another. */
struct async_managers {
    address_list entered; /* locks, conditions and semaphores, innermost first */
    bool has_timeout;

    struct address_map exits; /* what each function that has been seen ends */
    frame_list generators;    /* of the managers that are written as generators */
};

/* Replaces `entered` and `has_timeout`. `frames` are innermost first. */
MUST_CHECK bool async_managers_find(struct python *python, const frame_list *frames,
                                    struct async_managers *found);
void async_managers_free(struct async_managers *found);
