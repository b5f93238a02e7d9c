/* The writable memory of a captured target, for guesses that may miss and must do so cheaply. */
#pragma once

#include "base/vector.h"
#include "target/target.h"

struct extents {
    VECTOR(struct window) windows; /* sorted; vector_free() frees them */
};

MUST_CHECK bool extents_list(struct target *target, struct extents *extents);

/* NULL, and no error, unless all the bytes are there. */
static inline const uint8_t *extents_peek(const struct extents *extents, address_t address,
                                          uint64_t size)
{
    const struct window *window = extents->windows.items;
    if (!window)
        return NULL;
    for (size_t count = extents->windows.count; count > 1; count -= count / 2)
        window += window[count / 2].start <= address ? count / 2 : 0;
    uint64_t offset = address - window->start;
    return offset < window->size && size <= window->size - offset ? window->bytes + offset : NULL;
}
