/* Finds the asyncio locks, events, conditions, semaphores, barriers and queues that a task awaits
 * or holds. Only its frames show that, since the primitives record neither waiters nor holders. */
#pragma once

#include "runtime/tasks.h"

struct primitives {
    address_list awaited; /* innermost first: the Event, then the Queue whose join() needs it */
    address_list entered; /* those whose `async with` block the task is in */
};

/* Fills in `found`, which starts zeroed. `frames` are innermost first. */
MUST_CHECK bool primitives_find(struct python *python, const frame_list *frames,
                                struct primitives *found);
void primitives_free(struct primitives *found);
