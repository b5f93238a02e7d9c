#include "heap/memory_usage.h"

#include "heap/recognize.h"
#include "heap/size.h"
#include "object/children.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

/* The totals of a worker. */
struct totals {
    _Alignas(CACHE_LINE) struct memory_usage sums;
    struct address_map pinning;
    struct address_map spare;
    const struct span *last_span;
    uint64_t static_objects;
    uint64_t loose_objects; /* outside every known allocator */
    struct worker *worker;
};

struct scan {
    struct totals totals[MAX_WORKERS];
    bool *is_pinned; /* by span */
};

static bool count_spare(struct totals *totals, const struct span *span, struct payload block)
{
    struct worker *worker = totals->worker;
    struct heap_object live;
    uint64_t size = block.size;
    const struct profile *profile =
        recognize_payload(&block) && !recognize_object(worker, block, &live)
            ? recognize_spare(worker, block)
            : NULL;
    if (!profile)
        return true;
    totals->sums.allocators[span->allocator].spare += size;
    return tally_add(&totals->spare, &worker->python->arena, profile->type->address, size);
}

static bool count_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                       void *context)
{
    struct totals *totals = context;
    struct python *python = worker->python;
    struct allocator_usage *sums = &totals->sums.allocators[span->allocator];
    struct free_blocks free_blocks;
    uint64_t size = pool->block_size;
    if (!pool_find_free(python, pool, &free_blocks))
        return false;
    uint64_t used = pool->carved - free_blocks.count;
    if (!used) {
        sums->free_pools += pool->end - pool->start;
        return true;
    }
    uint64_t unused = max_u64((pool->end - pool->first) / size, used) - used;
    sums->block_count += used;
    sums->used += used * size;
    sums->free_blocks += unused * size;
    if (span->allocator != ALLOCATOR_MALLOC && size <= LARGEST_SIZE_CLASS) {
        struct size_class *class = &totals->sums.size_classes[size / WORD];
        *class = (struct size_class){class->pools + 1, class->used_blocks + used,
                                     class->free_blocks + unused};
    }

    if (span->holds_no_objects || size > LARGEST_SIZE_CLASS)
        return true;
    const uint8_t *bytes = read_bytes(python, pool->first, pool->carved * size);
    for (uint64_t i = 0; bytes && i < pool->carved; i++) {
        struct payload block = {pool->first + i * size, size, bytes + i * size};
        if (!is_free_block(&free_blocks, i) && !count_spare(totals, span, block))
            return false;
    }
    return bytes != NULL;
}

static bool count_span(struct worker *worker, size_t index, void *context)
{
    struct scan *scan = context;
    struct totals *totals = &scan->totals[worker->index];
    const struct span *span = &worker->heap->map.spans.items[index];
    struct allocator_usage *sums = &totals->sums.allocators[span->allocator];
    uint64_t used_before = sums->used;
    uint64_t size = span->end - span->start;
    sums->total += size;
    if (!heap_visit_pools(worker, span, count_pool, totals))
        return false;
    uint64_t used = sums->used - used_before;
    bool is_pinned =
        span->allocator != ALLOCATOR_MALLOC && used && used < size / PINNED_ARENA_SHARE;
    totals->sums.arena_count +=
        span->allocator == ALLOCATOR_OBMALLOC || (span->allocator == ALLOCATOR_MIMALLOC && used);
    totals->sums.pinned_count += is_pinned;
    totals->sums.pinned_bytes += is_pinned ? size : 0;
    scan->is_pinned[index] = is_pinned;
    return true;
}

static bool place_bytes(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct totals *totals = visitor->context;
    const struct heap *heap = totals->worker->heap;
    const struct span *span = totals->last_span;
    if (!span || address < span->start || address >= span->end)
        span = totals->last_span = allocator_span_at(&heap->map, address);
    if (span)
        totals->sums.allocators[span->allocator].objects += size;
    else if (heap_is_static(heap, address))
        totals->static_objects += size;
    else
        totals->loose_objects += size;
    return true;
}

static bool place_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct scan *scan = context;
    struct totals *totals = &scan->totals[worker->index];
    struct block_visitor visitor = {place_bytes, totals};
    uint64_t size = 0;
    if (!size_in_block(worker->python, found, &size))
        return heap_recover_object(worker->heap);
    place_bytes(&visitor, found->object.address, size);
    const struct span *span = totals->last_span;
    if (span && scan->is_pinned[span - worker->heap->map.spans.items] &&
        !tally_add(&totals->pinning, &worker->python->arena,
                   class_address_of(worker->python, found), size))
        return false;
    return size_visit_blocks(worker, found, &visitor) || heap_recover_object(worker->heap);
}

static bool add_totals(struct memory_usage *usage, const struct totals *totals)
{
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
        struct allocator_usage *sum = &usage->allocators[i];
        const struct allocator_usage *part = &totals->sums.allocators[i];
        sum->total += part->total;
        sum->used += part->used;
        sum->free_blocks += part->free_blocks;
        sum->free_pools += part->free_pools;
        sum->block_count += part->block_count;
        sum->objects += part->objects;
        sum->spare += part->spare;
    }
    for (size_t i = 0; i < COUNT_OF(usage->size_classes); i++) {
        usage->size_classes[i].pools += totals->sums.size_classes[i].pools;
        usage->size_classes[i].used_blocks += totals->sums.size_classes[i].used_blocks;
        usage->size_classes[i].free_blocks += totals->sums.size_classes[i].free_blocks;
    }
    usage->arena_count += totals->sums.arena_count;
    usage->pinned_count += totals->sums.pinned_count;
    usage->pinned_bytes += totals->sums.pinned_bytes;
    usage->files -= min_u64(usage->files, totals->static_objects);
    usage->anonymous -= min_u64(usage->anonymous, totals->loose_objects);
    return tally_list_add(&usage->pinning, &totals->pinning) &&
           tally_list_add(&usage->spare, &totals->spare);
}

static uint64_t bytes_outside_spans(const struct allocator_map *map, address_t start, address_t end)
{
    uint64_t bytes = end - start;
    for (size_t i = allocator_span_after(map, start);
         i < map->spans.count && map->spans.items[i].start < end; i++)
        bytes -= min_u64(map->spans.items[i].end, end) - max_u64(map->spans.items[i].start, start);
    return bytes;
}

static bool take_end(struct window stretch, void *end)
{
    *(address_t *)end = stretch.start + stretch.size;
    return false;
}

/*
 * In glibc 2.43 several stacks may be one mapping. Each ends with its thread's own data; where the
 * thread pointer is not known, with the touched pages that follow the stack pointer.
 */
static address_t stack_end(const struct heap *heap, const struct native_thread *thread,
                           const struct region *region)
{
    address_t end = region->end;
    if (thread->thread_pointer > thread->sp && thread->thread_pointer < end)
        return align_up(thread->thread_pointer + 1, SMALLEST_PAGE_SIZE);
    if (!thread->thread_pointer && region->kind != REGION_STACK)
        extents_visit(&heap->map.extents, thread->sp, end, take_end, &end);
    return end;
}

static bool count_regions(const struct heap *heap, struct memory_usage *usage)
{
    struct target *target = heap->python->target;
    struct regions regions = target_regions(target);
    CLEANUP(free_pointer) bool *holds_stack = calloc(regions.count + 1, sizeof *holds_stack);
    if (!holds_stack)
        return fail_no_memory();
    for (size_t i = 0; i < target_thread_count(target); i++) {
        const struct native_thread *thread = target_thread(target, i);
        const struct region *region = target_region_at(target, thread->sp);
        if (!region)
            continue;
        holds_stack[region - regions.items] = true;
        usage->stacks +=
            bytes_outside_spans(&heap->map, thread->sp, stack_end(heap, thread, region));
    }
    vector_for_each (region, &regions) {
        if (holds_stack[region - regions.items])
            continue;
        uint64_t bytes = bytes_outside_spans(&heap->map, region->start, region->end);
        if (region->kind == REGION_STACK)
            usage->stacks += bytes;
        else if (region->kind == REGION_FILE || target_module_at(target, region->start))
            usage->files += region->readable ? bytes : 0;
        else if (region->writable)
            usage->anonymous += bytes;
    }
    return true;
}

bool memory_usage_measure(struct heap *heap, struct memory_usage *usage)
{
    size_t span_count = heap->map.spans.count;
    CLEANUP(free_pointer) bool *is_pinned = sparse_array(span_count, sizeof *is_pinned);
    struct scan scan = {.is_pinned = is_pinned};
    for (unsigned i = 0; i < heap->worker_count; i++)
        scan.totals[i].worker = &heap->workers[i];
    bool ok = is_pinned && count_regions(heap, usage) &&
              heap_run(heap, "reading the allocators", span_count, count_span, &scan) &&
              heap_visit_all(heap, "placing objects", place_object, &scan);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        ok = ok && add_totals(usage, &scan.totals[i]);
        address_map_free(&scan.totals[i].pinning);
        address_map_free(&scan.totals[i].spare);
    }
    tally_list_merge(&usage->pinning);
    tally_list_merge(&usage->spare);
    return ok;
}

void memory_usage_free(struct memory_usage *usage)
{
    vector_free(&usage->pinning);
    vector_free(&usage->spare);
    *usage = (struct memory_usage){0};
}
