/* Finds the structs, unions and typedefs that have given names, in one pass over the units. */
#pragma once

#include "layout/dwarf/units.h"

struct type_search {
    const char *const *names; /* NULL for every name, each then at position 0 */
    size_t count;

    /* Called for each definition with the name at `position`, until it says STEP_DONE. */
    enum step (*visit)(void *context, size_t position, const struct entry *entry);
    void *context;
};

MUST_CHECK bool search_run(struct units *units, const struct type_search *search);
