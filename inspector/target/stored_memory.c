/* The memory that a target holds itself: the extents of its file, and the pages that it fetches. */
#include "target/process/bulk_data.h"

#include <errno.h>

bool target_add_extent(struct target *target, struct window extent)
{
    if (target->extents.count) {
        struct window *last = &target->extents.items[target->extents.count - 1];
        if (last->start + last->size == extent.start && last->bytes + last->size == extent.bytes) {
            last->size += extent.size;
            return true;
        }
    }
    return !extent.size || vector_push(&target->extents, extent);
}

bool target_find_extent(const struct target *target, address_t address, struct window *window)
{
    const struct window *extent = vector_last_at_most(&target->extents, start, address);
    if (extent)
        *window = *extent;
    return extent && window_covers(extent, address, 1);
}

bool target_narrow_extent(struct target *target, address_t address, uint64_t size,
                          struct window *extent)
{
    return !target->bulk_data ||
           bulk_data_narrow(target->bulk_data, address,
                            min_u64(size, extent->start + extent->size - address), extent);
}

struct windows target_extents(const struct target *target)
{
    return (struct windows){target->extents.items, target->extents.count};
}

bool target_stored_window(struct target *target, address_t address, uint64_t size,
                          struct window *window)
{
    if (target_find_extent(target, address, window) && window_covers(window, address, size))
        return target_narrow_extent(target, address, size, window);
    return target->fetch && size && size <= UINT64_MAX - address &&
           page_cache_window(target, address, size, window);
}

address_t target_skip_untouched(struct target *target, address_t start, address_t end)
{
    for (struct window extent; start < end && target_find_extent(target, start, &extent);) {
        off_t offset = extent.bytes - target->file.bytes + (off_t)(start - extent.start);
        off_t data = lseek(target->descriptor, offset, SEEK_DATA);
        if (data < 0 && errno != ENXIO)
            break;
        uint64_t left = extent.start + extent.size - start;
        if (data >= 0 && (uint64_t)(data - offset) < left)
            return min_u64(start + (uint64_t)(data - offset), end);
        start += left;
    }
    return min_u64(start, end);
}

void target_drop_memory(struct target *target)
{
    target->is_captured = false;
    target->generation++;
    page_cache_free(&target->cache);
    vector_for_each (joined, &target->joined)
        free((void *)joined->bytes);
    vector_free(&target->joined);
    target->joined_size = 0;
    vector_free(&target->extents);
    bulk_data_destroy(target->bulk_data);
    target->bulk_data = NULL;
    vector_free(&target->residency.runs);
    target->has_residency = false;
    target->copied_at = 0;
    file_unmap(&target->file);
    close_descriptor(&target->descriptor);
    target->descriptor = -1;
}
