/* Finds the steps of a route that repeat, as they do along a linked list. */
#pragma once

#include "heap/holders/route.h"

/* `length` steps, which come `count` times in a row. */
struct repeat {
    size_t length;
    size_t count;
};

/* Returns the repeat that starts at this step. Where none is worth folding, that is one step, once.
 */
struct repeat route_repeat_at(const struct route *route, size_t start);

/* Appends the route with each repeat folded: "error.__traceback__(.tb_next)*998.tb_frame". */
void route_append_folded(const struct route *route, struct text *out);
