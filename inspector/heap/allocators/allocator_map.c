#include "heap/allocators/allocator_map.h"

#include "target/modules/module.h"
#include "target/regions.h"

void allocator_map_free(struct allocator_map *map)
{
    vector_free(&map->extents.windows);
    vector_free(&map->spans);
    vector_free(&map->top_chunks);
    vector_free(&map->thread_arenas);
    address_map_free(&map->fast_chunks);
    arena_free(&map->arena);
}

size_t allocator_span_after(const struct allocator_map *map, address_t address)
{
    const struct span *last_before = vector_last_at_most(&map->spans, end, address);
    return last_before ? (size_t)(last_before - map->spans.items) + 1 : 0;
}

const struct span *allocator_span_at(const struct allocator_map *map, address_t address)
{
    const struct span *span = vector_last_at_most(&map->spans, start, address);
    return span && address < span->end ? span : NULL;
}

/* A binary's data may share a mapping with other memory, but always comes first in it. */
bool allocator_visit_statics(struct target *target, const struct allocator_map *map,
                             stretch_visit *visit, void *context)
{
    struct regions regions = target_regions(target);
    for (const struct region *region = regions.items; region < regions.items + regions.count;) {
        address_t start = region->start;
        address_t end = start;
        /* The initialized data and the bss are two mappings. */
        do {
            while (region->writable && end < region->end && target_module_at(target, end) &&
                   !allocator_span_at(map, end))
                end += SMALLEST_PAGE_SIZE;
        } while (++region < regions.items + regions.count && region->start == end);
        if (!extents_visit(&map->extents, start, end, visit, context))
            return false;
    }
    return true;
}

bool allocator_visit_gaps(const struct allocator_map *map, address_t start, address_t end,
                          stretch_visit *visit, void *context)
{
    for (size_t i = allocator_span_after(map, start);
         i < map->spans.count && map->spans.items[i].start < end; i++) {
        if (!extents_visit(&map->extents, start, map->spans.items[i].start, visit, context))
            return false;
        start = map->spans.items[i].end;
    }
    return extents_visit(&map->extents, start, end, visit, context);
}
