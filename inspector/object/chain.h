/* Detects a cycle in a linked list of the target, in constant space (Brent's method). */
#pragma once

#include "base/error.h"

/* The state of one walk along a list, which starts zeroed. */
struct chain {
    address_t mark;
    uint64_t count;
};

/* Records the next link. Fails before the walk has gone round a cycle two more times. */
MUST_CHECK static inline bool chain_step(struct chain *chain, address_t link, const char *what)
{
    if (chain->count && link == chain->mark)
        return fail_at(ERROR_CORRUPT, link, "the %s run in a circle at " ADDRESS, what, link);
    chain->count++;
    if (!(chain->count & (chain->count - 1)))
        chain->mark = link;
    return true;
}
