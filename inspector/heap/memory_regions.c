/*
 * The whole address space is first divided among three regions. Each other region is then taken
 * out of one that contains it, so the regions add up to the whole even in a damaged target.
 */
#include "heap/memory_regions.h"

#include "target/modules/module.h"
#include "target/regions.h"

enum {
    SMALL_WASTE = 8 << 20, /* any process has this much to spare */

    /* Owners take the whole graph to find, so only so much native memory is worth it. */
    LEAST_NATIVE = 4 << 20,
    LEAST_NATIVE_SHARE = 20,
};

/* The libraries' regions follow these. */
enum region_id {
    LIVE_OBJECTS,
    NATIVE_OF_OBJECTS,
    FREE_LISTS,
    OTHER_IN_POOLS,
    FREE_IN_POOLS,
    FREE_POOLS,
    OTHER_MALLOC,
    FREE_MALLOC,
    HEADERS,
    STACKS,
    FILES,
    SHARED_MEMORY,
    OTHER_ANONYMOUS,
    FIXED_REGION_COUNT,
};

static const struct memory_region fixed_regions[FIXED_REGION_COUNT] = {
    [LIVE_OBJECTS] = {"live objects", "with what they own", CAUSE_OBJECTS, .is_in_use = true},
    [NATIVE_OF_OBJECTS] = {"native memory of objects", "what their C code has allocated",
                           CAUSE_OBJECTS, .is_in_use = true},
    [FREE_LISTS] = {"free lists", "dead objects kept for reuse", .cause = CAUSE_FRAGMENTATION},
    [OTHER_IN_POOLS] = {"other blocks in pools", "C data, and rounding", .cause = CAUSE_C_MEMORY},
    [FREE_IN_POOLS] = {"free space in pools", "for blocks of one size",
                       .cause = CAUSE_FRAGMENTATION},
    [FREE_POOLS] = {"free pools", "for any small object", .cause = CAUSE_FRAGMENTATION},
    [OTHER_MALLOC] = {"other malloc memory", "C libraries and extensions", CAUSE_C_MEMORY,
                      .is_in_use = true},
    [FREE_MALLOC] = {"free malloc memory", "not given back", .cause = CAUSE_FRAGMENTATION},
    [HEADERS] = {"allocator headers", "", .cause = CAUSE_UNKNOWN},
    [STACKS] = {"stacks", "of all threads", .cause = CAUSE_STACKS},
    [FILES] = {"files", "libraries and mapped data", .cause = CAUSE_FILES},
    [SHARED_MEMORY] = {"shared memory", "mapped for sharing", .cause = CAUSE_MAPPINGS},
    [OTHER_ANONYMOUS] = {"other anonymous memory", "of no known owner", .cause = CAUSE_MAPPINGS},
};

static struct footprint *footprint_of(struct memory_regions *regions, size_t index)
{
    return &regions->all.items[index].footprint;
}

static void move(struct memory_regions *regions, size_t from, size_t to, struct footprint part)
{
    footprint_add(footprint_of(regions, to), footprint_take(footprint_of(regions, from), part));
}

/* Address space that cannot be used is only a reservation, and does not count as mapped. */
static void add_range(struct memory_regions *regions, enum region_id id, address_t start,
                      address_t end, bool is_usable)
{
    struct footprint footprint = residency_footprint(regions->residency, start, end);
    if (!is_usable)
        footprint.bytes[PAGES_ABSENT] = 0;
    footprint_add(footprint_of(regions, id), footprint);
}

static void add_address_space(struct memory_regions *regions, struct target *target)
{
    struct regions mapped = target_regions(target);
    vector_for_each (region, &mapped) {
        if (region_is_shared_memory(region) || !region_is_anonymous(region)) {
            add_range(regions, region_is_shared_memory(region) ? SHARED_MEMORY : FILES,
                      region->start, region->end, region->readable);
            continue;
        }
        /* A binary's bss may share a mapping with other memory, but always comes first in it. */
        struct module *module = target_module_at(target, region->start);
        address_t start = module ? min_u64(module_end(module), region->end) : region->start;
        add_range(regions, FILES, region->start, start, region->readable);
        add_range(regions, OTHER_ANONYMOUS, start, region->end, region->writable);
    }
}

static void take_allocator(struct memory_regions *regions, const struct allocator_usage *sums,
                           bool is_malloc)
{
    enum region_id other = is_malloc ? OTHER_MALLOC : OTHER_IN_POOLS;
    move(regions, OTHER_ANONYMOUS, HEADERS, sums->total);
    move(regions, HEADERS, other, sums->used);
    move(regions, HEADERS, is_malloc ? FREE_MALLOC : FREE_IN_POOLS, sums->free_blocks);
    move(regions, HEADERS, is_malloc ? FREE_MALLOC : FREE_POOLS, sums->free_pools);
    move(regions, other, LIVE_OBJECTS, sums->objects);
    move(regions, other, FREE_LISTS, sums->spare);
}

/* Finds or adds the region of the mapping's library. */
static bool find_library(struct memory_regions *regions, const struct mapping *mapping,
                         size_t *index)
{
    const char *path = module_path(mapping->owner);
    for (*index = FIXED_REGION_COUNT; *index < regions->all.count; ++*index)
        if (strcmp(regions->all.items[*index].library, path) == 0)
            return true;
    const char *slash = strrchr(path, '/');
    struct memory_region region = {
        .name = arena_printf(&regions->arena, "memory of %s", slash ? slash + 1 : path),
        .meaning = !mapping->allocator
                       ? "its own mappings"
                       : arena_printf(&regions->arena, "%s, in use or free", mapping->allocator),
        /* In another malloc, a leak in C cannot be told from fragmentation. */
        .cause =
            mapping->exports_malloc && regions->malloc_is_unread ? CAUSE_UNKNOWN : CAUSE_C_MEMORY,
        .library = path,
        .allocator = mapping->allocator,
    };
    return region.name && region.meaning && vector_push(&regions->all, region);
}

/* Finds the region that has all of a mapping but the objects in it. */
static bool find_home(struct memory_regions *regions, const struct mapping *mapping, size_t *index)
{
    *index = mapping->is_shared_memory ? SHARED_MEMORY
             : mapping->is_reserve     ? FREE_POOLS
                                       : OTHER_ANONYMOUS;
    return !mapping->owner || find_library(regions, mapping, index);
}

static bool take_mappings(struct memory_regions *regions, const struct memory_usage *usage)
{
    vector_for_each (mapping, &usage->mappings) {
        size_t home = 0;
        if (!find_home(regions, mapping, &home))
            return false;
        regions->has_other_malloc |= mapping->exports_malloc && regions->malloc_is_unread;
        if (!mapping->is_shared_memory)
            move(regions, OTHER_ANONYMOUS, home,
                 residency_footprint(regions->residency, mapping->start, mapping->end));
        move(regions, home, LIVE_OBJECTS,
             usage->objects_in_mappings[mapping - usage->mappings.items]);
    }
    return true;
}

static bool has_much_native(const struct memory_regions *regions)
{
    uint64_t native = 0;
    uint64_t total = 0;
    vector_for_each (region, &regions->all) {
        /* Without a measurement, zeros may be an object's data. */
        uint64_t bytes = regions->residency->source == RESIDENCY_FROM_ZEROS && region->is_in_use
                             ? footprint_size(region->footprint)
                             : footprint_touched(region->footprint);
        size_t id = (size_t)(region - regions->all.items);
        if (id == OTHER_MALLOC || id >= SHARED_MEMORY)
            native += bytes;
        total += bytes;
    }
    return native >= max_u64(LEAST_NATIVE, total / LEAST_NATIVE_SHARE);
}

/* A library's region stays whole, so that it shows all that the library's allocator has. */
static bool take_held_block(struct memory_regions *regions, const struct memory_usage *usage,
                            const struct native_block *block)
{
    const struct span *span = allocator_span_at(&regions->native->heap->map, block->start);
    const struct mapping *mapping = span ? NULL : mapping_at(&usage->mappings, block->start);
    size_t home = span && span->allocator == ALLOCATOR_MALLOC ? OTHER_MALLOC
                  : span                                      ? OTHER_IN_POOLS
                                                              : FILES;
    struct footprint footprint =
        residency_footprint(regions->residency, block->start, block->start + block->size);
    if (mapping && !find_home(regions, mapping, &home))
        return false;
    if (home < FIXED_REGION_COUNT)
        move(regions, home, NATIVE_OF_OBJECTS, footprint);
    else
        footprint_add(&regions->all.items[home].held, footprint);
    return true;
}

static bool take_native(struct memory_regions *regions, struct heap_cache *cache)
{
    if (!has_much_native(regions))
        return true;
    const struct graph *graph = cached_graph(cache);
    if (!graph)
        return false;
    regions->native = graph->native;
    const struct memory_usage *usage = cached_memory_usage(cache);
    vector_for_each (block, &graph->native->blocks)
        if (block->owner && !take_held_block(regions, usage, block))
            return false;
    return true;
}

uint64_t stack_used_bytes(const struct residency *residency, const struct thread_stack *stack)
{
    return stack->end - stack->top + residency_touched(residency, stack->start, stack->top);
}

static uint64_t take_stacks(struct memory_regions *regions, const thread_stack_list *stacks)
{
    uint64_t used = 0;
    vector_for_each (stack, stacks) {
        move(regions, OTHER_ANONYMOUS, STACKS,
             residency_footprint(regions->residency, stack->start, stack->end));
        used += stack_used_bytes(regions->residency, stack);
    }
    return used;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct memory_region *first = left;
    const struct memory_region *second = right;
    int order =
        compare_u64(footprint_touched(second->footprint), footprint_touched(first->footprint));
    return order ? order : strcmp(first->library, second->library);
}

static enum memory_cause judge(const struct memory_regions *regions, bool counts_zeros)
{
    uint64_t by_cause[CAUSE_COUNT] = {0};
    uint64_t total = 0;
    vector_for_each (region, &regions->all) {
        uint64_t bytes = counts_zeros && region->is_in_use ? footprint_size(region->footprint)
                                                           : footprint_resident(region->footprint);
        uint64_t held = min_u64(footprint_resident(region->held), bytes);
        by_cause[CAUSE_OBJECTS] += held;
        by_cause[region->cause] += bytes - held;
        total += bytes;
    }
    for (enum memory_cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (by_cause[cause] > total / 2)
            return cause;
    return CAUSE_UNKNOWN;
}

static void conclude(struct memory_regions *regions)
{
    vector_for_each (region, &regions->all) {
        footprint_add(&regions->total, region->footprint);
        regions->bytes += region->bytes;
    }
    vector_for_each (region, &regions->all)
        if (footprint_resident(region->footprint) > footprint_resident(regions->total) / 2)
            regions->chief = region;
    regions->verdict = judge(regions, false);
    regions->has_doubtful_zeros = regions->residency->source == RESIDENCY_FROM_ZEROS &&
                                  judge(regions, true) != regions->verdict;
    if (regions->has_doubtful_zeros) {
        regions->verdict = CAUSE_UNKNOWN;
        regions->chief = NULL;
    }
}

bool memory_regions_find(struct heap_cache *cache, struct memory_regions *regions)
{
    const struct memory_usage *usage = cached_memory_usage(cache);
    if (!usage)
        return false;
    const struct heap *heap = cached_heap(cache);
    regions->residency = usage->residency;
    regions->is_pinned = usage->pinned_bytes >= SMALL_WASTE;
    regions->malloc_is_unread = heap->malloc_is_unread;
    for (size_t i = 0; i < FIXED_REGION_COUNT; i++)
        if (!vector_push(&regions->all, fixed_regions[i]))
            return false;

    if (heap->malloc_is_unread)
        regions->all.items[OTHER_ANONYMOUS].cause = CAUSE_UNKNOWN;
    add_address_space(regions, heap->python->target);
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
        take_allocator(regions, &usage->allocators[i], i == ALLOCATOR_MALLOC);
    move(regions, FILES, LIVE_OBJECTS, usage->objects_in_files);
    uint64_t stack_bytes = take_stacks(regions, &usage->stacks);
    if (!take_mappings(regions, usage) || !take_native(regions, cache))
        return false;

    vector_for_each (region, &regions->all)
        region->bytes = footprint_size(region->footprint);
    regions->all.items[LIVE_OBJECTS].bytes = heap->bytes;
    regions->all.items[STACKS].bytes = stack_bytes;
    qsort(regions->all.items + FIXED_REGION_COUNT, regions->all.count - FIXED_REGION_COUNT,
          sizeof *regions->all.items, compare_sizes);
    conclude(regions);
    return true;
}

void memory_regions_free(struct memory_regions *regions)
{
    vector_free(&regions->all);
    arena_free(&regions->arena);
}
