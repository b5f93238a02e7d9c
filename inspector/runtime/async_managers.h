/* Finds the locks and the timeouts whose `async with` block a suspended task is in. Only its frames
 * show that, since a lock of asyncio does not record its holder. */
#pragma once

#include "runtime/task.h"

/* A zeroed one is ready, and can be used for one task after another. */
struct async_managers {
    address_list entered; /* locks, conditions and semaphores, innermost first */
    address_list groups;  /* task groups, innermost first */
    bool has_timeout;
    size_t timed_group_count; /* of the first groups, which are inside a timeout */

    struct address_map exits; /* what each function that has been seen ends */
    frame_list generators;    /* whose blocks the task is in, apart from its own frames */
};

/* Replaces what was found for the last task. `frames` are innermost first. */
MUST_CHECK bool async_managers_find(struct python *python, const frame_list *frames,
                                    struct async_managers *found);
void async_managers_free(struct async_managers *found);
