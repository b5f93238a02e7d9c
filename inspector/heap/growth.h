/* The differences between two heaps, which need not be of one process. */
#pragma once

#include "heap/holders/retention.h"

struct change {
    const char *name; /* lives as long as both heaps do */
    int64_t count;
    int64_t bytes;
    int64_t new_count;
    int64_t new_bytes;
    address_t object;       /* of a holder, for matching */
    bool is_inferred;       /* the path has an inferred step */
    int64_t inferred_bytes; /* of a holder's `new_bytes`, what rests on inferred edges */
    int64_t native_bytes;   /* of a holder's `new_bytes`, what is native memory */
};

/* Nonzero changes, with the most growth first. */
typedef VECTOR(struct change) change_list;

MUST_CHECK bool growth_by_type(struct heap *old, struct heap *new, change_list *changes);

/* Compares the native memory by the names of its blocks. */
MUST_CHECK bool growth_by_native_name(const struct native *old, const struct native *new,
                                      change_list *changes);

/* Compares the largest holders of each heap by expression. These changes have no counts. */
MUST_CHECK bool growth_by_holder(const struct retention *old, const struct retention *new,
                                 change_list *changes);

/* Lists the merged paths that gained instances of one type which no large holder retains. Their
 * bytes are an estimate, from the type's average. */
MUST_CHECK bool growth_by_path(const struct retention *old, const struct retention *new,
                               const struct change *type, change_list *changes);
