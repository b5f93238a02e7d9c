/* Counts of native blocks and their bytes, by name. */
#pragma once

#include "heap/native/native.h"

/* In these tallies `class` is the index of a name, so the functions of heap/tally.h apply. */
MUST_CHECK static inline bool native_tally_add(struct address_map *map, struct arena *arena,
                                               const struct native_block *block)
{
    return tally_add(map, arena, native_name_index(block), block->bytes);
}

static inline const struct native_name *native_tally_name(const struct native *native,
                                                          const struct tally *tally)
{
    return &native->names.items[tally->class];
}

enum native_grouping {
    NATIVE_BY_NAME,    /* all blocks, by class, else by owner or library */
    NATIVE_BY_LIBRARY, /* the blocks that no object holds, by the library that does */
};

/* Fills an empty list, the most bytes first. */
MUST_CHECK bool native_tally_all(const struct native *native, enum native_grouping grouping,
                                 tally_list *tallies);
