/* Measures the room that a container does not use. */
#pragma once

#include "heap/waste/savings.h"

/* Finds whether the object is an oversized or an empty container. If it is neither, `*bytes` is 0.
 * Damage is not a failure. */
MUST_CHECK bool container_measure_waste(struct worker *worker, const struct heap_object *found,
                                        enum waste_kind *kind, uint64_t *bytes);
