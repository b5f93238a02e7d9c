/* Memory that keeps old pointers which nothing will read again. */
#pragma once

#include "heap/heap.h"

struct unused_range {
    address_t start;
    address_t end;
};

typedef VECTOR(struct unused_range) unused_range_list; /* sorted */

/* Lists the unused parts of C stacks and frame stacks, and the arrays of free lists and dicts. */
MUST_CHECK bool unused_memory_list(struct heap *heap, unused_range_list *ranges);

static inline bool unused_memory_has(const unused_range_list *ranges, address_t address)
{
    const struct unused_range *range = vector_last_at_most(ranges, start, address);
    return range && address < range->end;
}
