/* Finds the instances of classes. */
#pragma once

#include "heap/heap.h"

/* Lists the instances by address. `classes` has a value for each class that is wanted. */
MUST_CHECK bool instances_list(struct heap *heap, const struct address_map *classes,
                               id_list *instances);
