/* Completes the waits of a snapshot's owners, whatever kind those are. */
#pragma once

#include "runtime/stacks/snapshot.h"

/*
 * Gives each awaited object its type, and finds the deadlocks. Call it once every owner has its
 * wait and its final place, and before the owners are grouped.
 */
MUST_CHECK bool waits_resolve(struct stack_snapshot *snapshot);
