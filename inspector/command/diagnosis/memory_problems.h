/* Turns large holders, native memory, fragmentation and waste into problems. */
#pragma once

#include "command/diagnosis/problem.h"
#include "heap/memory_regions.h"

/* As memory_regions_find(), but may give just the total and the verdict. The heap must be indexed.
 */
MUST_CHECK bool memory_problems_measure(struct heap_cache *cache, struct memory_regions *regions);

/* Each adds only what is a large part of the process, and skips work that cannot find any. */
MUST_CHECK bool memory_problems_add_holders(struct problem_list *list, struct heap_cache *cache,
                                            const struct memory_regions *regions);
MUST_CHECK bool memory_problems_add_unheld(struct problem_list *list, struct heap_cache *cache,
                                           const struct memory_regions *regions);
MUST_CHECK bool memory_problems_add_waste(struct problem_list *list, struct heap_cache *cache,
                                          const struct memory_regions *regions);
