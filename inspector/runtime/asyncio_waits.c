#include "runtime/asyncio_waits.h"

#include "object/frames/variables.h"
#include "object/string.h"

/* asyncio.wait() can also return when the first task ends. */
static bool refine_wait(struct python *python, const struct frame *frame, struct wait *wait)
{
    static const char all[] = "ALL_COMPLETED";
    struct variable when;
    bool waits_for_all = false;
    if (!variables_find(python, frame, "return_when", &when) ||
        (when.value && !string_equals(python, when.value, all, strlen(all), &waits_for_all)))
        return false;
    wait->ending = waits_for_all ? ENDED_BY_ALL_HOLDERS : ENDED_BY_ANY_HOLDER;
    return true;
}

/* A plain Semaphore forgets how many units it has, so nothing shows that all holders are known. */
const struct wait_rule asyncio_wait_rules[] = {
    {"asyncio.locks", "acquire", "Lock", WAIT_LOCK, "self", .ending = ENDED_BY_ALL_HOLDERS},
    {"asyncio.locks", "acquire", "BoundedSemaphore", WAIT_SEMAPHORE, "self",
     .ending = ENDED_BY_ANY_HOLDER, .units = "_bound_value"},
    {"asyncio.locks", "acquire", "Semaphore", WAIT_SEMAPHORE, .object = "self"},
    {"asyncio.locks", "wait", "Event", WAIT_EVENT, .object = "self"},
    {"asyncio.locks", "wait", "Condition", WAIT_CONDITION, "self", .yields_to_inner = true},
    {"asyncio.locks", "wait", "Barrier", WAIT_BARRIER, .object = "self"},
    {"asyncio.queues", "get", NULL, WAIT_QUEUE_GET, .object = "self"},
    {"asyncio.queues", "put", NULL, WAIT_QUEUE_PUT, .object = "self"},
    {"asyncio.queues", "join", NULL, WAIT_QUEUE_JOIN, .object = "self"},
    {"asyncio.tasks", "sleep", .kind = WAIT_SLEEP},
    {"asyncio.tasks", "wait_for", NULL, WAIT_FUTURE, "fut", .timeout = "timeout",
     .yields_to_inner = true},
    {"asyncio.tasks", "_wait", NULL, WAIT_TASK, "fs", HOLDERS_ARE_ITSELF, .timeout = "timeout",
     .keeps_cancellation = true, .refine = refine_wait},
    {"asyncio.taskgroups", "__aexit__", NULL, WAIT_TASK, "self", "_tasks",
     .ending = ENDED_BY_ALL_HOLDERS},
    {"asyncio.streams", "_wait_for_data", NULL, WAIT_IO, .object = "self"},
    {"asyncio.streams", "drain", NULL, WAIT_IO, "self", .yields_to_inner = true},
    {0},
};
