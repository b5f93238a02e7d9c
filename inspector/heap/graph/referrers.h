/* The references to one object, by a walk over the heap and with no graph. */
#pragma once

#include "heap/graph/references.h"

struct referrer {
    address_t holder;
    address_t owner; /* whose __dict__ the holder is, or 0 */
    struct reference reference;
    struct child child; /* what `reference.child` points to */
};

typedef VECTOR(struct referrer) referrer_list;

/* By address. Inferred ones are left out where the exact ones explain its whole count. */
MUST_CHECK bool referrers_list(struct heap *heap, address_t object, referrer_list *referrers);

/* For qsort(): by holder, then by the place of the word. */
int referrers_compare(const void *left, const void *right);
