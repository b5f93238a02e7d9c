/* asyncio's locks, events, conditions, semaphores, barriers and queues, as a task's frames show
 * them. They record neither their waiters' tasks nor their holder. */
#pragma once

#include "runtime/tasks.h"

struct primitives {
    task_addresses awaited; /* innermost first: the Event, then the Queue whose join() needs it */
    task_addresses entered; /* those whose `async with` block it is in */
};

/* `frames` are innermost first. `found` starts zeroed. */
MUST_CHECK bool primitives_find(struct python *python, const frame_list *frames,
                                struct primitives *found);
void primitives_free(struct primitives *found);
