/* The references to one object, by a walk over the heap and with no graph. */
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
    uint64_t borrowed_count; /* of those, the ones that the object's own count leaves out */
    bool has_inferred;
    bool *tile_has_any;
};

/* Counts them and notes the tiles that hold them. No reference is kept, since there may be
 * millions. `referrers` starts zeroed. */
MUST_CHECK bool referrers_find(struct heap *heap, address_t object, struct referrers *referrers);
void referrers_free(struct referrers *referrers);

/* Gives the first `limit` of them, by the holder's address. A visit that fails ends the walk. */
typedef bool referrer_visit(void *context, const struct referrer *referrer);
MUST_CHECK bool referrers_visit(const struct referrers *referrers, uint64_t limit,
                                referrer_visit *visit, void *context);

/* For qsort(): by holder, then by the place of the word. */
int referrers_compare(const void *left, const void *right);
