/* What the bytes of one part of an object say. */
#pragma once

#include "object/anatomy/anatomy.h"

struct meaning {
    struct text value; /* the number, address or characters that are there */
    struct text note;  /* what that tells; may be empty */
    address_t object;  /* what it points to, if it is meant to point to an object */
};

/* For element `index` of an array, else 0. `meaning` starts zeroed. */
MUST_CHECK bool meaning_of(struct python *python, struct object object,
                           const struct anatomy *anatomy, const struct part *part, uint64_t index,
                           struct meaning *meaning);
void meaning_free(struct meaning *meaning);
