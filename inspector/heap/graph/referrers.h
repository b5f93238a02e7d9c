/* Finds the references to one object by a walk over the heap, without a graph. */
#pragma once

#include "heap/graph/references.h"

struct referrer {
    address_t holder;
    address_t owner; /* whose __dict__ the holder is, or 0 */
    struct reference reference;
    struct child child; /* what `reference.child` points to */
};

/* Inferred references are left out where the exact ones explain the object's whole count. */
struct referrers {
    struct heap *heap;
    address_t object;
    uint64_t count;
    uint64_t borrowed_count; /* the referrers that the object's own count leaves out */
    bool has_inferred;
    bool *tile_has_any;
    VECTOR(struct referrer) through_blocks; /* the owners of the native blocks that point to it */
};

/* Counts the referrers and notes the tiles that hold them. No reference is kept, since there may be
 * millions. `referrers` starts zeroed. */
MUST_CHECK bool referrers_find(struct heap *heap, address_t object, struct referrers *referrers);
void referrers_free(struct referrers *referrers);

/* Visits the first `limit` referrers, by the holder's address, and those through blocks last. A
 * failed visit ends the walk. */
typedef bool referrer_visit(void *context, const struct referrer *referrer);
MUST_CHECK bool referrers_visit(const struct referrers *referrers, uint64_t limit,
                                referrer_visit *visit, void *context);

/* Compares referrers for qsort(): by holder, then by the location of the word. */
int referrers_compare(const void *left, const void *right);
