/*
 * A running frame does not record how much of its value stack is in use, so the graph takes an
 * operand, such as the iterator of a `for` loop, as held from C. This finds the likely frame.
 */
#pragma once

#include "heap/graph/graph.h"

/* Appends a root for each word of such a stack that points to an object with a surplus. The word
 * may be stale. Damage is not a failure. */
MUST_CHECK bool operands_list(const struct graph *graph, root_list *operands);
