#include "heap/memory_usage.h"

#include "heap/allocators/mapping_owners.h"
#include "heap/recognize.h"
#include "heap/size.h"
#include "object/children.h"
#include "target/residency.h"

/* A range whose objects all add to one count, as it is in one span and one run of pages. */
struct place {
    address_t start;
    uint64_t size;
    uint64_t *count;
    bool is_pinned;
};

/* The totals of a worker. */
struct totals {
    _Alignas(CACHE_LINE) struct memory_usage sums;
    struct address_map pinning;
    struct address_map spare;
    struct place last_object;
    struct place last_part; /* what an object owns is often far from it */
    uint64_t part_bytes;
    bool *is_pinned; /* by span */
    struct page_run last_run;
    const struct memory_usage *usage;
    struct worker *worker;
};

struct scan {
    struct totals totals[MAX_WORKERS];
};

/* Whether all pages of the range have one use, which is then that of the last run. */
static inline bool is_in_one_run(struct totals *totals, address_t start, uint64_t size)
{
    struct page_run *run = &totals->last_run;
    if (start < run->start || start >= run->end)
        *run = residency_run_at(totals->usage->residency, start);
    return size <= run->end - start;
}

static inline void measure(struct totals *totals, address_t start, uint64_t size,
                           struct footprint *sum)
{
    if (is_in_one_run(totals, start, size))
        sum->bytes[totals->last_run.use] += size;
    else
        footprint_add(sum, residency_footprint(totals->usage->residency, start, start + size));
}

static void measure_blocks(struct totals *totals, const struct pool *pool,
                           const struct free_blocks *free_blocks, struct allocator_usage *sums)
{
    uint64_t size = pool->block_size;
    if (is_in_one_run(totals, pool->first, pool->carved * size)) {
        sums->used.bytes[totals->last_run.use] += (pool->carved - free_blocks->count) * size;
        sums->free_blocks.bytes[totals->last_run.use] += free_blocks->count * size;
        return;
    }
    for (uint64_t i = 0; i < pool->carved; i++)
        measure(totals, pool->first + i * size, size,
                is_free_block(free_blocks, i) ? &sums->free_blocks : &sums->used);
}

static bool count_spare(struct totals *totals, const struct span *span, struct payload block)
{
    struct worker *worker = totals->worker;
    struct heap_object live;
    address_t start = block.start;
    uint64_t size = block.size;
    const struct profile *profile =
        recognize_payload(&block) && !recognize_object(worker, block, &live)
            ? recognize_spare(worker, block)
            : NULL;
    if (!profile)
        return true;
    measure(totals, start, size, &totals->sums.allocators[span->allocator].spare);
    return tally_add(&totals->spare, &worker->python->arena, profile->type->address, size);
}

/* Nearly all blocks are objects or their parts, and the index shows that without reading them. */
static bool count_spares(struct totals *totals, const struct span *span, const struct pool *pool)
{
    const struct heap *heap = totals->worker->heap;
    uint64_t size = pool->block_size;
    if (!object_set_has_any(heap->plain_blocks, heap->owned_blocks, pool->first, pool->end))
        return true;
    const uint8_t *bytes = read_bytes(totals->worker->python, pool->first, pool->carved * size);
    for (uint64_t i = 0; bytes && i < pool->carved; i++) {
        struct payload block = {pool->first + i * size, size, bytes + i * size};
        if (object_set_has(heap->plain_blocks, block.start) &&
            !object_set_has_any(heap->owned_blocks, NULL, block.start, block.start + size) &&
            !count_spare(totals, span, block))
            return false;
    }
    return bytes != NULL;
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
        measure(totals, pool->start, pool->end - pool->start, &sums->free_pools);
        return true;
    }
    uint64_t capacity = max_u64((pool->end - pool->first) / size, pool->carved);
    uint64_t unused = capacity - used;
    sums->block_count += used;
    measure_blocks(totals, pool, &free_blocks, sums);
    measure(totals, pool->first + pool->carved * size, (capacity - pool->carved) * size,
            &sums->free_blocks);
    if (span->allocator != ALLOCATOR_MALLOC && size <= LARGEST_SIZE_CLASS) {
        struct size_class *class = &totals->sums.size_classes[size / WORD];
        *class = (struct size_class){class->pools + 1, class->used_blocks + used,
                                     class->free_blocks + unused};
    }

    return span->holds_no_objects || size > LARGEST_SIZE_CLASS || count_spares(totals, span, pool);
}

static bool count_span(struct worker *worker, size_t index, void *context)
{
    struct scan *scan = context;
    struct totals *totals = &scan->totals[worker->index];
    const struct span *span = &worker->heap->map.spans.items[index];
    struct allocator_usage *sums = &totals->sums.allocators[span->allocator];
    uint64_t used_before = footprint_size(sums->used);
    uint64_t size = span->end - span->start;
    measure(totals, span->start, size, &sums->total);
    if (!heap_visit_pools(worker, span, count_pool, totals))
        return false;
    uint64_t used = footprint_size(sums->used) - used_before;
    bool is_pinned =
        span->allocator != ALLOCATOR_MALLOC && used && used < size / PINNED_ARENA_SHARE;
    totals->sums.arena_count +=
        span->allocator == ALLOCATOR_OBMALLOC || (span->allocator == ALLOCATOR_MIMALLOC && used);
    totals->sums.pinned_count += is_pinned;
    totals->sums.pinned_bytes += is_pinned ? size : 0;
    totals->is_pinned[index] = is_pinned;
    return true;
}

/* Counts the bytes, and makes `place` the range around their start. */
static void place_anew(struct totals *totals, struct place *place, address_t address, uint64_t size)
{
    const struct allocator_map *map = &totals->worker->heap->map;
    const mapping_list *mappings = &totals->usage->mappings;
    const struct span *span = allocator_span_at(map, address);
    const struct mapping *mapping = span ? NULL : mapping_at(mappings, address);
    struct footprint *sum = span      ? &totals->sums.allocators[span->allocator].objects
                            : mapping ? &totals->sums.objects_in_mappings[mapping - mappings->items]
                                      : &totals->sums.objects_in_files;
    measure(totals, address, size, sum);
    *place = (struct place){0};
    if (!span)
        return;
    const struct page_run *run = &totals->last_run;
    address_t start = max_u64(span->start, run->start);
    *place = (struct place){start, min_u64(span->end, run->end) - start, &sum->bytes[run->use],
                            totals->is_pinned[span - map->spans.items]};
}

static inline void place_bytes(struct totals *totals, struct place *place, address_t address,
                               uint64_t size)
{
    uint64_t offset = address - place->start;
    if (offset < place->size && size <= place->size - offset)
        *place->count += size;
    else
        place_anew(totals, place, address, size);
}

static bool place_part(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct totals *totals = visitor->context;
    totals->part_bytes += size;
    place_bytes(totals, &totals->last_part, address, size);
    return true;
}

static bool place_object(struct worker *worker, const struct heap_object *found, void *context,
                         uint64_t *bytes)
{
    struct totals *totals = &((struct scan *)context)->totals[worker->index];
    bool may_have_more = false;
    if (!size_begin(worker->python, found, bytes, &may_have_more))
        return heap_recover_object(worker->heap);
    place_bytes(totals, &totals->last_object, found->object.address, *bytes);
    if (totals->last_object.is_pinned &&
        !tally_add(&totals->pinning, &worker->python->arena,
                   class_address_of(worker->python, found), *bytes))
        return false;
    if (!may_have_more)
        return true;
    totals->part_bytes = 0;
    bool ok = size_visit_blocks(worker, found, &(struct block_visitor){place_part, totals});
    *bytes += totals->part_bytes;
    return ok || heap_recover_object(worker->heap);
}

static bool visit_object(struct worker *worker, const struct heap_object *found, void *context)
{
    return place_object(worker, found, context, &(uint64_t){0});
}

static bool add_totals(struct memory_usage *usage, const struct totals *totals)
{
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
        struct allocator_usage *sum = &usage->allocators[i];
        const struct allocator_usage *part = &totals->sums.allocators[i];
        footprint_add(&sum->total, part->total);
        footprint_add(&sum->used, part->used);
        footprint_add(&sum->free_blocks, part->free_blocks);
        footprint_add(&sum->free_pools, part->free_pools);
        footprint_add(&sum->objects, part->objects);
        footprint_add(&sum->spare, part->spare);
        sum->block_count += part->block_count;
    }
    for (size_t i = 0; i < COUNT_OF(usage->size_classes); i++) {
        usage->size_classes[i].pools += totals->sums.size_classes[i].pools;
        usage->size_classes[i].used_blocks += totals->sums.size_classes[i].used_blocks;
        usage->size_classes[i].free_blocks += totals->sums.size_classes[i].free_blocks;
    }
    usage->arena_count += totals->sums.arena_count;
    usage->pinned_count += totals->sums.pinned_count;
    usage->pinned_bytes += totals->sums.pinned_bytes;
    footprint_add(&usage->objects_in_files, totals->sums.objects_in_files);
    for (size_t i = 0; i < usage->mappings.count; i++)
        footprint_add(&usage->objects_in_mappings[i], totals->sums.objects_in_mappings[i]);
    return tally_list_add(&usage->pinning, &totals->pinning) &&
           tally_list_add(&usage->spare, &totals->spare);
}

static bool allocate_footprints(const mapping_list *mappings, struct footprint **footprints)
{
    *footprints = allocate_zeroed((mappings->count + 1) * sizeof **footprints);
    return *footprints != NULL;
}

static bool list_other_memory(struct heap *heap, struct memory_usage *usage)
{
    usage->residency = target_residency(heap->python->target);
    return usage->residency && thread_stacks_find(&heap->map, &usage->stacks) &&
           mappings_list(&heap->map, &usage->mappings) &&
           mappings_find_owners(&heap->map, &usage->mappings) &&
           allocate_footprints(&usage->mappings, &usage->objects_in_mappings);
}

bool memory_usage_measure(struct heap *heap, sizing_pass *pass, void *context,
                          struct memory_usage *usage)
{
    size_t span_count = heap->map.spans.count;
    CLEANUP(free_pointer) bool *is_pinned = sparse_array(span_count, sizeof *is_pinned);
    struct scan scan = {0};
    bool ok = is_pinned && list_other_memory(heap, usage);
    for (unsigned i = 0; ok && i < heap->worker_count; i++) {
        scan.totals[i].worker = &heap->workers[i];
        scan.totals[i].usage = usage;
        scan.totals[i].is_pinned = is_pinned;
        ok = allocate_footprints(&usage->mappings, &scan.totals[i].sums.objects_in_mappings);
    }
    ok = ok && heap_run(heap, "reading the allocators", span_count, count_span, &scan) &&
         (pass ? pass(&(struct sizer){place_object, &scan}, context)
               : heap_visit_all(heap, "placing objects", visit_object, &scan));
    for (unsigned i = 0; i < heap->worker_count; i++) {
        ok = ok && add_totals(usage, &scan.totals[i]);
        address_map_free(&scan.totals[i].pinning);
        address_map_free(&scan.totals[i].spare);
        free(scan.totals[i].sums.objects_in_mappings);
    }
    tally_list_merge(&usage->pinning);
    tally_list_merge(&usage->spare);
    return ok;
}

void memory_usage_free(struct memory_usage *usage)
{
    vector_free(&usage->pinning);
    vector_free(&usage->spare);
    vector_free(&usage->stacks);
    vector_free(&usage->mappings);
    free(usage->objects_in_mappings);
    *usage = (struct memory_usage){0};
}
