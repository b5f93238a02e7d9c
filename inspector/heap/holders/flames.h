/* Merges similar objects of the dominator tree into the boxes ("flames") of a flame graph. */
#pragma once

#include "heap/holders/labels.h"
#include "heap/holders/retention.h"

enum {
    MAX_FLAME_DEPTH = 64 /* what lies deeper counts for the flame at this depth */
};

struct flame {
    const char *text; /* such as ".lines (list)" */
    uint32_t parent;
    uint32_t depth;
    uint64_t bytes; /* without the bytes of the children */
};

/* Each flame comes after its parent. The first is the root, which has no text and no bytes. */
typedef VECTOR(struct flame) flame_list;

/* Each object's bytes go to just one flame. `flames` starts zeroed. */
MUST_CHECK bool flames_make(const struct retention *retention, struct labeler *labeler,
                            flame_list *flames);
