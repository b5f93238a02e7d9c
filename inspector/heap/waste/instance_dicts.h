/* Estimates what __slots__ would save in each class whose instances have a __dict__. */
#pragma once

#include "heap/waste/savings.h"

/* What each worker has learnt of each class. A zeroed struct is empty. */
struct instance_dicts {
    struct {
        _Alignas(CACHE_LINE) struct address_map by_class;
    } workers[MAX_WORKERS];
};

void instance_dicts_free(struct instance_dicts *classes);

/* If the object's class could have slots, adds the object's whole size to the savings. Gives its
 * __dict__ in any case, or 0. Damage is not a failure. */
MUST_CHECK bool instance_dicts_note(struct instance_dicts *classes, struct worker *worker,
                                    const struct heap_object *found, struct savings *savings,
                                    address_t *dict);

/* Takes from a merged saving what its instances would need with slots. */
MUST_CHECK bool instance_dicts_settle(const struct instance_dicts *classes, struct saving *saving);
