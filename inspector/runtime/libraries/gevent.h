/*
 * Finds what gevent's greenlets wait for. Most of gevent is compiled, and leaves no frames. But
 * each lock, queue and timer keeps a way to wake its waiters, so the objects name the greenlets.
 */
#pragma once

#include "runtime/stdlib_values.h"
#include "runtime/wait_rule.h"

/* For the parts of gevent that are Python. */
extern const struct wait_rule gevent_wait_rules[];

struct gevent_wait {
    const struct wait_rule *rule; /* NULL if the greenlet has only a timeout */
    address_t object;
    bool has_timeout;
    address_list joined; /* what it waits for through wait() or joinall() */
};

/* A zeroed one is empty. */
struct gevent_waits {
    struct address_map by_greenlet;     /* to a struct gevent_wait each */
    struct address_map queues_by_event; /* the queues whose join() waits for each Event */
    struct arena arena;
};

void gevent_waits_free(struct gevent_waits *waits);

/* Whether instances of the type can wake a greenlet. */
bool gevent_can_wake(struct python *python, const struct type *type);

/* Notes the greenlets that such an object will wake. */
MUST_CHECK bool gevent_waits_add(struct python *python, struct gevent_waits *waits,
                                 address_t object);

/* Returns a greenlet's wait once all objects have been added. It is zeroed if none is known. */
struct gevent_wait gevent_waits_get(const struct gevent_waits *waits, address_t greenlet);
