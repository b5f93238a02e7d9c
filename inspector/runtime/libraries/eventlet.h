/* Describes the functions in which eventlet's greenlets wait, and reads their timeouts. */
#pragma once

#include "runtime/wait_rule.h"

extern const struct wait_rule eventlet_wait_rules[];

bool eventlet_is_timeout(struct python *python, const struct type *type);

/* Finds the greenlet that a Timeout will interrupt, or 0 if it is not pending. */
MUST_CHECK bool eventlet_read_timeout(struct python *python, address_t timeout,
                                      address_t *greenlet);
