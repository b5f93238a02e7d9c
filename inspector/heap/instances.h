/* The instances of a class. */
#pragma once

#include "heap/heap.h"

/* In the order of their addresses. `classes` has a value for each class that is wanted. */
MUST_CHECK bool instances_list(struct heap *heap, const struct address_map *classes,
                               id_list *instances);
