#include "runtime/libraries/eventlet.h"

#include "runtime/stdlib_values.h"

/* A patched threading.Lock is a Lock from eventlet 0.31 on, and a Semaphore before. */
const struct wait_rule eventlet_wait_rules[] = {
    {"eventlet.semaphore", "acquire", "Lock", WAIT_LOCK, "self", .ending = ENDED_BY_ALL_HOLDERS},
    {"eventlet.semaphore", "acquire", "BoundedSemaphore", WAIT_SEMAPHORE, "self",
     .ending = ENDED_BY_ANY_HOLDER, .units = "original_counter"},
    {"eventlet.semaphore", "acquire", "Semaphore", WAIT_SEMAPHORE, .object = "self"},
    {"eventlet.event", "wait", NULL, WAIT_EVENT, "self", .timeout = "timeout"},
    {"eventlet.queue", "get", NULL, WAIT_QUEUE_GET, .object = "self"},
    {"eventlet.queue", "put", NULL, WAIT_QUEUE_PUT, .object = "self"},
    {"eventlet.queue", "join", NULL, WAIT_QUEUE_JOIN, .object = "self"},
    {"eventlet.greenthread", "sleep", .kind = WAIT_SLEEP},
    {"eventlet.greenthread", "wait", NULL, WAIT_TASK, "self", HOLDERS_ARE_ITSELF,
     .ending = ENDED_BY_ALL_HOLDERS},
    {"eventlet.greenpool", "spawn", NULL, WAIT_POOL, "self", "coroutines_running",
     ENDED_BY_ANY_HOLDER, .units = "size"},
    {"eventlet.greenpool", "spawn_n", NULL, WAIT_POOL, "self", "coroutines_running",
     ENDED_BY_ANY_HOLDER, .units = "size"},
    {"eventlet.greenpool", "waitall", NULL, WAIT_TASK, "self", "coroutines_running",
     .ending = ENDED_BY_ALL_HOLDERS},
    {"eventlet.hubs", "trampoline", NULL, WAIT_IO, "fd", .timeout = "timeout"},
    {0},
};

bool eventlet_is_timeout(struct python *python, const struct type *type)
{
    while (type && strcmp(type_name(python, type), "eventlet.timeout.Timeout") != 0)
        type = type->base;
    return type;
}

/* eventlet/hubs/timer.py: until it fires or is cancelled, a Timer has (greenlet.throw, …). */
bool eventlet_read_timeout(struct python *python, address_t timeout, address_t *greenlet)
{
    CLEANUP(vector_free) address_list parts = {0};
    address_t timer = 0;
    address_t call = 0;
    struct object callback;
    *greenlet = 0;
    if (!stdlib_attribute(python, timeout, "timer", &timer) ||
        !stdlib_attribute(python, timer, "tpl", &call) || !stdlib_items(python, call, &parts))
        return false;
    return !parts.count ||
           (object_open(python, parts.items[0], &callback) &&
            (callback.type->kind_id != KIND_C_FUNCTION ||
             read_field(python, callback.address, python->layout->c_function.self, greenlet)));
}
