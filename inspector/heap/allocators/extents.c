#include "heap/allocators/extents.h"

#include "target/regions.h"

enum {
    SHORT_RANGE = 16 << 10,
    LONGEST_STRIDE = 256 << 10,
};

static bool add(struct extents *extents, struct window window)
{
    struct window *last = vector_last_at_most(&extents->windows, start, window.start);
    if (!last || last->start + last->size != window.start ||
        last->bytes + last->size != window.bytes)
        return vector_push(&extents->windows, window);
    last->size += window.size;
    return true;
}

bool extents_list(struct target *target, struct extents *extents)
{
    struct regions regions = target_regions(target);
    struct windows stored = target_extents(target);
    extents->target = target;
    size_t first = 0;
    vector_for_each (region, &regions) {
        while (first < stored.count &&
               stored.items[first].start + stored.items[first].size <= region->start)
            first++;
        for (size_t i = first;
             region->writable && i < stored.count && stored.items[i].start < region->end; i++) {
            const struct window *window = &stored.items[i];
            address_t start = max_u64(region->start, window->start);
            address_t end = min_u64(region->end, window->start + window->size);
            if (!add(extents,
                     (struct window){start, end - start, window->bytes + (start - window->start)}))
                return false;
        }
    }
    return true;
}

/* Asking for untouched pages costs a system call, which a short range is not worth. */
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
