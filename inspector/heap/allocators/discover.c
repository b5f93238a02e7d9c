#include "heap/allocators/discover.h"

#include "heap/allocators/allocators.h"
#include "target/regions.h"
#include "target/threads.h"

/* Interpreters may share their arenas, and damaged spans may overlap. */
static void sort_spans(struct allocator_map *map)
{
    struct span *spans = map->spans.items;
    size_t kept = 0;
    vector_sort_by(&map->spans, start);
    vector_for_each (span, &map->spans) {
        if (!kept || span->start >= spans[kept - 1].end)
            spans[kept++] = *span;
    }
    map->spans.count = kept;
}

/* Most of a thread's stack is unused, but gcore writes it out, and to read each page is slow. */
static address_t skip_unused_stack(const struct target *target, const struct window *window)
{
    if (window->size < 2 * WORD || load_word(window->bytes) || load_word(window->bytes + WORD))
        return window->start;
    for (size_t i = 0; i < target_thread_count(target); i++) {
        address_t top = target_thread(target, i)->sp;
        if (top - window->start < window->size &&
            target_region_at(target, top) == target_region_at(target, window->start))
            return top;
    }
    return window->start;
}

static bool search_gaps(struct python *python, struct allocator_map *map)
{
    struct glibc_search search = {.python = python, .map = map};
    size_t known = map->spans.count;
    size_t next = 0;
    vector_for_each (window, &map->extents.windows) {
        address_t end = window->start + window->size;
        search.is_after_fence &=
            search.at >= window->start || target_maps(python->target, search.at);
        search.at = max_u64(search.at, skip_unused_stack(python->target, window));
        while (search.at < end) {
            while (next < known && map->spans.items[next].end <= search.at)
                next++;
            search.limit = next < known ? map->spans.items[next].start : UINT64_MAX;
            if (search.limit <= search.at)
                search.at = map->spans.items[next].end;
            else if (!glibc_find_spans(&search, min_u64(search.limit, end)))
                return false;
        }
    }
    return true;
}

bool allocators_discover(struct python *python, struct allocator_map *map)
{
    if (!extents_list(python->target, &map->extents) || !obmalloc_find_spans(python, map) ||
        !mimalloc_find_spans(python, map))
        return false;
    sort_spans(map);
    if (!search_gaps(python, map))
        return false;
    sort_spans(map);
    return glibc_find_fast_chunks(map);
}
