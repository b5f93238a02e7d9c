#include "runtime/libraries/anyio.h"

#define BACKEND "anyio._backends._asyncio"

const struct wait_rule anyio_wait_rules[] = {
    {BACKEND, "acquire", "Lock", WAIT_LOCK, "self", "_owner_task", .ending = ENDED_BY_ALL_HOLDERS},
    {BACKEND, "acquire", "Semaphore", WAIT_SEMAPHORE, "self", .ending = ENDED_BY_ANY_HOLDER,
     .units = "_max_value"},
    {BACKEND, "acquire_on_behalf_of", NULL, WAIT_SEMAPHORE, "self", "_borrowers",
     ENDED_BY_ANY_HOLDER, .units = "_total_tokens"},
    {BACKEND, "wait", "Event", WAIT_EVENT, .object = "self"},
    {BACKEND, "__aexit__", "TaskGroup", WAIT_TASK, "self", "_tasks",
     .ending = ENDED_BY_ALL_HOLDERS},
    {"anyio.streams.memory", "receive", NULL, WAIT_QUEUE_GET, .object = "self"},
    {"anyio.streams.memory", "send", NULL, WAIT_QUEUE_PUT, .object = "self"},
    {0},
};
