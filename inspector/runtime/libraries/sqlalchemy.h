/* Reads SQLAlchemy's pools of connections, and the greenlet in which it runs under asyncio. */
#pragma once

#include "object/frames/frame.h"
#include "runtime/stdlib_values.h"

/* The function in which a thread or a task waits for a connection. */
#define SQLALCHEMY_POOL_WAIT "_do_get"

/* Whether the frame runs the coroutine that awaits on a greenlet's behalf. */
MUST_CHECK bool sqlalchemy_is_driver(struct python *python, const struct frame *frame,
                                     bool *is_driver);

/* Finds the greenlet of such a frame, or 0. */
MUST_CHECK bool sqlalchemy_find_greenlet(struct python *python, const struct frame *frame,
                                         address_t *greenlet);

struct connection_pool {
    address_t address; /* 0 unless the frame waits for a connection */
    int64_t size;      /* with its overflow */
    bool has_timeout;
};

/* Reads the pool in which a frame of SQLALCHEMY_POOL_WAIT waits. */
struct connection_pool sqlalchemy_read_pool(struct python *python, const struct frame *frame);

/* A connection that has been checked out of a pool. */
struct checkout {
    address_t connection;
    address_t pool;
};

typedef VECTOR(struct checkout) checkout_list;

/* Appends what a session, a transaction, a connection or a result has checked out. Any other object
 * has nothing. */
MUST_CHECK bool sqlalchemy_list_checkouts(struct python *python, address_t object,
                                          checkout_list *checkouts);
