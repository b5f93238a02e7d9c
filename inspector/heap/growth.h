/* The differences between two heaps, which need not be of one process. */
#pragma once

#include "heap/holders/retention.h"

struct change {
    const char *name; /* lives as long as both heaps do */
    int64_t count;
    int64_t bytes;
    int64_t new_count;
    int64_t new_bytes;
    bool is_inferred;       /* its path has an inferred step */
    int64_t inferred_bytes; /* of a holder's `new_bytes`, what rests on inferred edges */
};

/* Those that are not zero, the most growth first. */
typedef VECTOR(struct change) change_list;

MUST_CHECK bool growth_by_type(struct heap *old, struct heap *new, change_list *changes);

/* For the largest holders of each, by expression. These have no counts. */
MUST_CHECK bool growth_by_holder(const struct retention *old, const struct retention *new,
                                 change_list *changes);

/* For the instances of one type that none of those holders retains: the merged paths that have
 * gained some. Their bytes are an estimate, from the type's average. */
MUST_CHECK bool growth_by_path(const struct retention *old, const struct retention *new,
                               const struct change *type, change_list *changes);
