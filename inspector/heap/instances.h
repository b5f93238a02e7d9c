/* Finds the instances of classes. */
#pragma once

#include "heap/heap.h"
#include "runtime/task.h"

/* Lists the instances by address. `classes` has a value for each class that is wanted. */
MUST_CHECK bool instances_list(struct heap *heap, const struct address_map *classes,
                               id_list *instances);

/* Appends the instances of each type that the filter wants. If part of the heap is missing, it
 * then fails with that reason. */
MUST_CHECK bool instances_list_by_type(struct heap *heap, type_filter *is_wanted,
                                       address_list *instances);
