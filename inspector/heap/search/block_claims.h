/* Decides which object of an unknown C type owns each block that such objects point to. */
#pragma once

#include "heap/heap.h"

#include <math.h>

struct claim {
    struct inferred_block block;
    address_t parent; /* the owner, or the block of its own that holds the word */
    unsigned depth;   /* how many blocks lie between the owner and this one */
    uint64_t field;   /* a hash of the owner's type and the offsets that lead to the word */
    double confidence;
};

/* Whether claims_reserve() made the claim. */
static inline bool claim_is_reserved(const struct claim *claim)
{
    return isinf(claim->confidence);
}

/* The claims that a worker has made. A zeroed struct is empty. */
struct claims {
    VECTOR(struct claim) all;
    struct address_map fields; /* a record of each */
};

/* Claims each allocated block whose start one of the object's unknown words points to. */
MUST_CHECK bool claims_add_object(struct claims *claims, struct worker *worker,
                                  const struct heap_object *found);

/* Reserves a block that a kind has named, so that nothing else can claim it. */
MUST_CHECK bool claims_reserve(struct claims *claims, address_t block);

/* Adds the claims of `other`, which can then only be freed. */
MUST_CHECK bool claims_merge(struct claims *claims, const struct claims *other);

/* Gives the heap its inferred blocks: the claimed ones, and those that small ones lead to. */
MUST_CHECK bool claims_resolve(struct claims *claims, struct heap *heap);
void claims_free(struct claims *claims);
