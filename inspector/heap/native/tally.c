#include "heap/native/tally.h"

bool native_tally_all(const struct native *native, enum native_grouping grouping,
                      tally_list *tallies)
{
    for (size_t i = 0; i < native->names.count; i++) {
        if (!vector_push(tallies, (struct tally){.class = i}))
            return false;
    }
    vector_for_each (block, &native->blocks) {
        if (grouping == NATIVE_BY_LIBRARY && block->owner)
            continue;
        struct tally *tally =
            &tallies->items[grouping == NATIVE_BY_NAME ? native_name_index(block) : block->origin];
        tally->count++;
        tally->bytes += (int64_t)block->bytes;
    }
    tally_list_merge(tallies);
    return true;
}
