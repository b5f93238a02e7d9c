#include "heap/memory_regions.h"

enum {
    SMALL_WASTE = 8 << 20 /* any process has this much to spare */
};

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole - min_u64(whole, part);
}

static uint64_t other_blocks(const struct allocator_usage *sums)
{
    return less(sums->used, sums->objects + sums->spare);
}

static uint64_t free_bytes(const struct allocator_usage *sums)
{
    return sums->free_blocks + sums->free_pools;
}

static enum memory_verdict judge(const struct heap *heap, const struct memory_usage *usage)
{
    uint64_t unused = 0;
    uint64_t foreign = 0;
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
        const struct allocator_usage *sums = &usage->allocators[i];
        /* mimalloc gives its free pages back, though they stay mapped. */
        unused += i == ALLOCATOR_MIMALLOC ? sums->free_blocks : free_bytes(sums);
        foreign += other_blocks(sums);
    }
    if (unused > max_u64(max_u64(heap->bytes, foreign), SMALL_WASTE))
        return MOSTLY_FRAGMENTATION;
    return foreign > max_u64(heap->bytes, SMALL_WASTE) ? MOSTLY_C_MEMORY : MOSTLY_OBJECTS;
}

struct memory_regions memory_regions_of(const struct heap *heap, const struct memory_usage *usage)
{
    const struct allocator_usage *small = &usage->allocators[ALLOCATOR_OBMALLOC];
    const struct allocator_usage *pages = &usage->allocators[ALLOCATOR_MIMALLOC];
    const struct allocator_usage *chunks = &usage->allocators[ALLOCATOR_MALLOC];
    uint64_t headers = 0;
    for (const struct allocator_usage *sums = small; sums <= chunks; sums++)
        headers += less(sums->total, sums->used + free_bytes(sums));
    const struct memory_region all[] = {
        {"live objects", "with what they own", heap->bytes},
        {"free lists", "dead objects kept for reuse", small->spare + pages->spare + chunks->spare},
        {"other blocks in pools", "C data, and rounding",
         other_blocks(small) + other_blocks(pages)},
        {"free space in pools", "for blocks of one size", small->free_blocks + pages->free_blocks},
        {"free pools", "for any small object", small->free_pools + pages->free_pools},
        {"other malloc memory", "C libraries and extensions", other_blocks(chunks)},
        {"free malloc memory", "not given back", free_bytes(chunks)},
        {"allocator headers", "", headers},
        {"stacks", "as far as they are in use", usage->stacks},
        {"files", "mapped, and mostly shared", usage->files},
        {"other anonymous memory", "mapped, perhaps never touched", usage->anonymous},
    };
    _Static_assert(COUNT_OF(all) == MEMORY_REGION_COUNT, "a region is missing");
    struct memory_regions regions = {.verdict = judge(heap, usage),
                                     .is_pinned = usage->pinned_bytes >= SMALL_WASTE};
    for (size_t i = 0; i < MEMORY_REGION_COUNT; i++) {
        regions.all[i] = all[i];
        regions.bytes += all[i].bytes;
    }
    return regions;
}
