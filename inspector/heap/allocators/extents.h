/* The writable memory of a captured target, for cheap reads of addresses that may be invalid. */
#pragma once

#include "base/vector.h"
#include "target/target.h"

enum {
    SMALLEST_PAGE_SIZE = 4096
};

struct extents {
    struct target *target;
    VECTOR(struct window) windows; /* sorted; vector_free() frees them */
};

MUST_CHECK bool extents_list(struct target *target, struct extents *extents);

/* A visit that returns false ends the walk, which then returns false. */
typedef bool stretch_visit(struct window stretch, void *context);

/* Visits the parts of a range that may hold a nonzero byte, in order, without reading them. */
bool extents_visit(const struct extents *extents, address_t start, address_t end,
                   stretch_visit *visit, void *context);

/* Returns the bytes, or NULL if any is missing. Sets no error. */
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
