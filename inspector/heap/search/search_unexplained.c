/*
 * Searches the memory that no counted object explains, for objects that the index lacks. Most
 * processes have little such memory, so searching it is far quicker than following every reference.
 */
#include "heap/search/evidence.h"
#include "heap/search/search.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

enum {
    /* Past this many bytes for each object, the references are followed after all. */
    BYTES_PER_OBJECT = 16
};

struct header_search {
    struct worker *worker;
    uint64_t budget; /* in bytes */
};

static bool lacks_headers(struct window stretch, void *context)
{
    struct header_search *search = context;
    struct worker *worker = search->worker;
    if (stretch.size > search->budget)
        return false;
    search->budget -= stretch.size;
    for (uint64_t at = 0; at + worker->header.size <= stretch.size; at += WORD) {
        struct profile *profile = recognize_header(worker, stretch.bytes + at);
        if (!profile || object_set_has(worker->heap->objects, stretch.start + at))
            continue;
        struct heap_object found = {
            {stretch.start + at, profile->type}, profile, stretch.bytes + at, NO_OBJECT};
        if (evidence_has_plausible_count(worker, &found) &&
            evidence_has_sound_head(worker, found.object))
            return false;
    }
    return true;
}

static bool mark_stacks(struct target *target, struct address_map *explained)
{
    for (size_t i = 0; i < target_thread_count(target); i++) {
        const struct region *region = target_region_at(target, target_thread(target, i)->sp);
        if (region && !address_map_put(explained, region->start, explained))
            return false;
    }
    return true;
}

static bool gaps_lack_headers(struct header_search *search, const struct address_map *explained)
{
    const struct heap *heap = search->worker->heap;
    struct target *target = heap->python->target;
    struct regions regions = target_regions(target);
    vector_for_each (region, &regions) {
        address_t start = region->start;
        if (!region->writable || address_map_get(explained, start))
            continue;
        while (start < region->end && target_module_at(target, start))
            start += SMALLEST_PAGE_SIZE;
        if (!allocator_visit_gaps(&heap->map, start, region->end, lacks_headers, search))
            return false;
    }
    return true;
}

bool search_unexplained(struct heap *heap, const struct search *searches, bool *may_hold_objects)
{
    CLEANUP(address_map_free) struct address_map explained = {0};
    struct header_search search = {heap->workers,
                                   (uint64_t)heap->objects->count * BYTES_PER_OBJECT};
    if (!mark_stacks(heap->python->target, &explained))
        return false;
    *may_hold_objects = !gaps_lack_headers(&search, &explained);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (block, &searches[i].large_blocks) {
            /* A free-threaded list has its capacity before its items. */
            *may_hold_objects =
                *may_hold_objects ||
                !(object_set_has(heap->owned_blocks, block->start) ||
                  object_set_has(heap->owned_blocks, block->start + WORD) ||
                  extents_visit(&heap->map.extents, block->start, block->start + block->size,
                                lacks_headers, &search));
        }
    }
    return true;
}
