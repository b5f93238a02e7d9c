/* Finds the object whose own bytes hold an address: its body, or a block such as an array's data.
 */
#pragma once

#include "heap/heap.h"

/* Gives NO_OBJECT if there is none. */
MUST_CHECK bool containing_object_find(struct heap *heap, address_t address, object_id *id);
