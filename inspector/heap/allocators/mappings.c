#include "heap/allocators/mappings.h"

#include "heap/allocators/thread_stacks.h"
#include "target/modules/module.h"
#include "target/regions.h"

struct listing {
    const struct allocator_map *map;
    thread_stack_list stacks;
    size_t next_stack;
    mapping_list *mappings;
};

/* Less than a page between two spans is an allocator's header. */
static bool add_pages(struct listing *listing, struct mapping mapping, address_t start,
                      address_t end)
{
    mapping.start = align_up(start, SMALLEST_PAGE_SIZE);
    mapping.end = end & -(address_t)SMALLEST_PAGE_SIZE;
    return mapping.start < start || mapping.start >= mapping.end ||
           vector_push(listing->mappings, mapping);
}

static bool add_around_stacks(struct listing *listing, struct mapping gap)
{
    address_t start = gap.start;
    for (; listing->next_stack < listing->stacks.count; listing->next_stack++) {
        const struct thread_stack *stack = &listing->stacks.items[listing->next_stack];
        if (stack->start >= gap.end)
            break;
        if (!add_pages(listing, gap, start, stack->start))
            return false;
        start = max_u64(start, stack->end);
    }
    return add_pages(listing, gap, start, gap.end);
}

/* mimalloc maps with MAP_NORESERVE, so the kernel merges no ordinary mapping with its own. */
static bool is_mimalloc_at(const struct allocator_map *map, size_t index,
                           const struct region *region)
{
    const struct span *span = index < map->spans.count ? &map->spans.items[index] : NULL;
    return span && span->allocator == ALLOCATOR_MIMALLOC && span->start < region->end &&
           span->end > region->start;
}

static bool add_region(struct listing *listing, const struct region *region)
{
    const struct allocator_map *map = listing->map;
    struct mapping gap = {region->start, .is_shared_memory = region_is_shared_memory(region)};
    /* A binary's bss may share a mapping with other memory, but always comes first in it. */
    for (struct module *module = NULL;
         gap.start < region->end && (module = target_module_at(map->extents.target, gap.start));)
        gap.start = module_end(module);
    for (size_t i = allocator_span_after(map, gap.start); gap.start < region->end; i++) {
        const struct span *span = i < map->spans.count ? &map->spans.items[i] : NULL;
        gap.end = span ? min_u64(span->start, region->end) : region->end;
        gap.is_reserve = is_mimalloc_at(map, i - 1, region) || is_mimalloc_at(map, i, region);
        if (gap.start < gap.end && !add_around_stacks(listing, gap))
            return false;
        gap.start = span ? span->end : region->end;
    }
    return true;
}

bool mappings_list(const struct allocator_map *map, mapping_list *mappings)
{
    struct listing listing = {.map = map, .mappings = mappings};
    struct regions regions = target_regions(map->extents.target);
    bool ok = thread_stacks_find(map, &listing.stacks);
    vector_for_each (region, &regions)
        if (ok && region->writable &&
            (region_is_anonymous(region) || region_is_shared_memory(region)))
            ok = add_region(&listing, region);
    vector_free(&listing.stacks);
    return ok;
}
