/* Objects that a reference keeps alive which nobody has any more. */
#pragma once

#include "heap/graph/graph.h"

struct leak {
    address_t object;
    address_t class;
};

struct leaks {
    VECTOR(struct leak) objects; /* by class, then by address */
    tally_list classes;          /* the most bytes first */
};

/* Those whose count is above their references, and that no root reaches. `leaks` starts zeroed. */
MUST_CHECK bool leaks_find(const struct graph *graph, struct leaks *leaks);

/* Keeps as many of each class, by its name, as it has gained since the baseline, which need not be
 * of the same process. Those at new addresses are the ones kept. */
MUST_CHECK bool leaks_subtract(struct heap *heap, struct leaks *leaks, struct heap *old_heap,
                               const struct leaks *old);
void leaks_free(struct leaks *leaks);
