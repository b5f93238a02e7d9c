/* Notices that a linked list in the target runs in a circle, in constant space (Brent's method). */
#pragma once

#include "base/error.h"

/* Starts zeroed. */
struct chain {
    address_t mark;
    uint64_t count;
};

/* Call it with each link. It fails within two more turns of a circle. */
MUST_CHECK static inline bool chain_step(struct chain *chain, address_t link, const char *what)
{
    if (chain->count && link == chain->mark)
        return fail_at(ERROR_CORRUPT, link, "the %s run in a circle at " ADDRESS, what, link);
    chain->count++;
    if (!(chain->count & (chain->count - 1)))
        chain->mark = link;
    return true;
}
