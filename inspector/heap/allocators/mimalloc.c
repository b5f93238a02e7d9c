/* The allocator of free-threaded builds: Objects/mimalloc/, and mimalloc/types.h for the sizes. */
#include "heap/allocators/allocators.h"

enum {
    THREAD_FREE_FLAGS = 3,
    TAG_NOT_OBJECTS = 0, /* Include/internal/pycore_mimalloc.h */
};

#define HUGE_BLOCK_SIZE (UINT64_C(1) << 31) /* used for any size from there up */

static bool is_segment(const struct layout *layout, struct view segment)
{
    uint64_t slices = view_get(segment, layout->mimalloc_segment.slice_count);
    uint64_t own_slices = view_get(segment, layout->mimalloc_segment.own_slices);
    struct view first = {.bytes = segment.bytes + layout->mimalloc_segment.slices.offset};
    return own_slices && own_slices < slices && slices < MAX_ITEMS / MIMALLOC_SLICE_SIZE &&
           view_get(segment, layout->mimalloc_segment.size) == slices * MIMALLOC_SLICE_SIZE &&
           view_get(segment, layout->mimalloc_segment.entry_count) <
               layout->mimalloc_segment.slices.count &&
           view_get(first, layout->mimalloc_page.slice_count) == own_slices &&
           view_get(segment, layout->mimalloc_segment.used);
}

/* A free run of slices is a span too, with no blocks. */
static bool add_pages(struct python *python, struct allocator_map *map, struct view segment)
{
    const struct layout *layout = python->layout;
    struct field slices = layout->mimalloc_segment.slices;
    uint64_t total = view_get(segment, layout->mimalloc_segment.slice_count);
    uint64_t index = view_get(segment, layout->mimalloc_segment.own_slices);
    while (index < view_get(segment, layout->mimalloc_segment.entry_count)) {
        uint64_t offset = slices.offset + index * slices.size;
        struct view page = {segment.address + offset, segment.bytes + offset};
        uint64_t count = max_u64(view_get(page, layout->mimalloc_page.slice_count), 1);
        struct span span = {
            .start = segment.address + index * MIMALLOC_SLICE_SIZE,
            .end = segment.address + min_u64(index + count, total) * MIMALLOC_SLICE_SIZE,
            .header = page.address,
            .allocator = ALLOCATOR_MIMALLOC,
            .holds_no_objects = python->features.free_threaded &&
                                view_get(page, layout->mimalloc_page.tag) == TAG_NOT_OBJECTS,
        };
        if (span.start < span.end && !vector_push(&map->spans, span))
            return false;
        index += count;
    }
    return true;
}

/* Segments are so widely aligned that trying every place is quicker than asking each thread. */
bool mimalloc_find_spans(struct python *python, struct allocator_map *map)
{
    const struct layout *layout = python->layout;
    uint32_t header_size = layout->mimalloc_segment.shape.size;
    address_t done = 0;
    if (layout->mimalloc_page.shape.is_unproved)
        return fail_unproved(python);
    if (!header_size || !layout->mimalloc_page.shape.size)
        return true;
    vector_for_each (window, &map->extents.windows) {
        for (address_t at = align_up(max_u64(window->start, done), MIMALLOC_SEGMENT_ALIGNMENT);
             at - window->start + header_size <= window->size && at >= window->start;
             at = align_up(done, MIMALLOC_SEGMENT_ALIGNMENT)) {
            struct view segment = {at, window->bytes + (at - window->start)};
            done = at + 1;
            if (target_skip_untouched(python->target, at, at + header_size) == at + header_size ||
                !is_segment(layout, segment))
                continue;
            map->uses_mimalloc = true;
            done = at + view_get(segment, layout->mimalloc_segment.size);
            if (!add_pages(python, map, segment))
                return false;
        }
    }
    return true;
}

/* segment.c: small blocks start a little way in, so that pages do not share cache sets. */
static uint64_t first_offset(uint64_t block_size)
{
    if (block_size <= 64)
        return 3 * block_size;
    return block_size <= 512 ? block_size : 0;
}

bool mimalloc_read_pool(struct python *python, const struct span *span, struct pool *pool)
{
    const struct layout *layout = python->layout;
    struct view page;
    if (!read_view(python, span->header, layout->mimalloc_page.shape, &page))
        return false;
    uint64_t block_size = view_get(page, layout->mimalloc_page.block_size);
    uint64_t carved = view_get(page, layout->mimalloc_page.carved);
    if (block_size < WORD)
        return true;

    pool->first = span->start + first_offset(block_size);
    pool->block_size = block_size >= HUGE_BLOCK_SIZE ? span->end - span->start : block_size;
    if (carved > MAX_POOL_BLOCKS || carved * pool->block_size > span->end - pool->first)
        return fail_at(ERROR_CORRUPT, span->header,
                       "the header of the allocator's page at " ADDRESS " is damaged", span->start);
    pool->carved = (uint32_t)carved;
    pool->free[0] = view_get(page, layout->mimalloc_page.free);
    pool->free[1] = view_get(page, layout->mimalloc_page.local_free);
    pool->free[2] =
        view_get(page, layout->mimalloc_page.thread_free) & ~(uint64_t)THREAD_FREE_FLAGS;
    if (layout->mimalloc_page.keys.present) {
        memcpy(pool->link_key, page.bytes + layout->mimalloc_page.keys.offset,
               sizeof pool->link_key);
        pool->link_end = span->header;
    }
    return true;
}

bool mimalloc_pool_around(struct python *python, address_t address, struct pool *pool)
{
    const struct layout *layout = python->layout;
    CLEANUP(allocator_map_free) struct allocator_map map = {0};
    struct view segment;
    if (!python->features.free_threaded || !layout->mimalloc_segment.shape.size ||
        !read_view(python, address & ~(address_t)(MIMALLOC_SEGMENT_ALIGNMENT - 1),
                   layout->mimalloc_segment.shape, &segment) ||
        !is_segment(layout, segment) || !add_pages(python, &map, segment))
        return false;
    const struct span *span = allocator_span_at(&map, address);
    *pool = (struct pool){0};
    return span && mimalloc_read_pool(python, span, pool) && pool->carved;
}
