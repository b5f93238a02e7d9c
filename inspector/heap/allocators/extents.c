#include "heap/allocators/extents.h"

#include "target/regions.h"

static bool add(struct extents *extents, struct window window)
{
    if (!extents->windows.count)
        return vector_push(&extents->windows, window);
    struct window *last = &extents->windows.items[extents->windows.count - 1];
    if (last->start + last->size != window.start || last->bytes + last->size != window.bytes)
        return vector_push(&extents->windows, window);
    last->size += window.size;
    return true;
}

bool extents_list(struct target *target, struct extents *extents)
{
    struct regions regions = target_regions(target);
    vector_for_each (region, &regions) {
        struct window window;
        if (!region->writable || !region->saved ||
            !target_window(target, region->start, 1, &window))
            continue;
        uint64_t skipped = region->start - window.start;
        if (!add(extents,
                 (struct window){region->start, min_u64(region->saved, window.size - skipped),
                                 window.bytes + skipped}))
            return false;
    }
    return true;
}
