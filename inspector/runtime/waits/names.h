/* Finds paths to the objects that owners wait for, such as shop.pay.LEDGER.lock. */
#pragma once

#include "runtime/stacks/snapshot.h"

/*
 * Sets the expression of each wait that is shown or in a deadlock, where a short search finds one.
 * A path from a module replaces any other. The process need not be paused: every path from a module
 * is followed again before it is used.
 */
MUST_CHECK bool waits_find_names(struct stack_snapshot *snapshot);
