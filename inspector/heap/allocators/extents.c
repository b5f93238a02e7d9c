#include "heap/allocators/extents.h"

#include "target/regions.h"

enum {
    SHORT_RANGE = 16 << 10,
    LONGEST_STRIDE = 256 << 10,
};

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

/* A copy of a process may have a region in several windows, with nothing of use between them. */
static bool add_region(struct extents *extents, const struct region *region)
{
    address_t end = region->start + region->saved;
    for (address_t at = region->start; at < end;) {
        struct window window;
        address_t touched = target_skip_untouched(extents->target, at, end);
        if (touched == end || !target_window(extents->target, touched, 1, &window))
            break;
        address_t start = max_u64(at, window.start);
        at = min_u64(window.start + window.size, end);
        if (!add(extents,
                 (struct window){start, at - start, window.bytes + (start - window.start)}))
            return false;
    }
    return true;
}

bool extents_list(struct target *target, struct extents *extents)
{
    struct regions regions = target_regions(target);
    extents->target = target;
    vector_for_each (region, &regions) {
        if (region->writable && !add_region(extents, region))
            return false;
    }
    return true;
}

/* To ask costs a system call, and a short range is not worth one. */
static address_t skip_untouched(struct target *target, address_t start, address_t end)
{
    address_t touched =
        end - start > SHORT_RANGE ? target_skip_untouched(target, start, end) : start;
    return touched == end ? end : max_u64(start, touched - touched % SMALLEST_PAGE_SIZE);
}

/* The stride doubles, so a long stretch takes few calls, and a short one few untouched pages. */
static bool visit_window(struct target *target, const struct window *window, address_t start,
                         address_t end, stretch_visit *visit, void *context)
{
    if (start < end)
        start = skip_untouched(target, start, end);
    while (start < end) {
        address_t stop = start;
        address_t next = start;
        for (uint64_t stride = SMALLEST_PAGE_SIZE; stop == next && stop < end;
             stride = min_u64(2 * stride, LONGEST_STRIDE)) {
            stop += min_u64(stride - stop % SMALLEST_PAGE_SIZE, end - stop);
            next = skip_untouched(target, stop, end);
        }
        if (!visit((struct window){start, stop - start, window->bytes + (start - window->start)},
                   context))
            return false;
        start = next;
    }
    return true;
}

bool extents_visit(const struct extents *extents, address_t start, address_t end,
                   stretch_visit *visit, void *context)
{
    const struct window *first = vector_last_at_most(&extents->windows, start, start);
    for (size_t i = first ? (size_t)(first - extents->windows.items) : 0;
         i < extents->windows.count && extents->windows.items[i].start < end; i++) {
        const struct window *window = &extents->windows.items[i];
        if (!visit_window(extents->target, window, max_u64(start, window->start),
                          min_u64(end, window->start + window->size), visit, context))
            return false;
    }
    return true;
}
