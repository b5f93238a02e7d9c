/* Decides which object of an unknown C type owns each block that such objects point to. */
#pragma once

#include "heap/heap.h"

#include <math.h>

struct claim {
    struct inferred_block block;
    address_t parent; /* the owner, or the block of its own that holds the word */
    unsigned depth;   /* how many blocks lie between the owner and this one */
    uint64_t field;   /* a hash of the owner's type and the offsets that lead to the word */
    double trust;
};

/* Whether claims_reserve() made it. */
static inline bool claim_is_reserved(const struct claim *claim)
{
    return isinf(claim->trust);
}

/* One worker's. A zeroed one is empty. */
struct claims {
    VECTOR(struct claim) all;
    struct address_map fields; /* a record of each */
};

/* Adds each block of an allocator that one of its unknown words points to the start of. */
MUST_CHECK bool claims_add_object(struct claims *claims, struct worker *worker,
                                  const struct heap_object *found);

/* For a block that a kind has named, and that nothing else may have. */
MUST_CHECK bool claims_reserve(struct claims *claims, address_t block);

/* `other` is of no further use, but to be freed. */
MUST_CHECK bool claims_merge(struct claims *claims, const struct claims *other);

/* Gives the heap its inferred blocks: these, and those that the small ones lead to in turn. */
MUST_CHECK bool claims_settle(struct claims *claims, struct heap *heap);
void claims_free(struct claims *claims);
