#include "heap/account.h"

#include "heap/search/recognize.h"
#include "heap/size.h"
#include "object/children.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

/* One worker's part. */
struct ledger {
    _Alignas(CACHE_LINE) struct account sums;
    struct address_map pinning;
    struct address_map spare;
    const struct span *last_span;
    uint64_t static_objects;
    uint64_t loose_objects; /* in no allocator that we know */
    struct worker *worker;
};

struct books {
    struct ledger ledgers[MAX_WORKERS];
    bool *is_pinned; /* by span */
};

static bool count_spare(struct ledger *ledger, const struct span *span, struct payload block)
{
    struct worker *worker = ledger->worker;
    struct heap_object live;
    uint64_t size = block.size;
    const struct profile *profile =
        recognize_payload(&block) && !recognize_object(worker, block, &live)
            ? recognize_spare(worker, block)
            : NULL;
    if (!profile)
        return true;
    ledger->sums.allocators[span->allocator].spare += size;
    return tally_add(&ledger->spare, &worker->python->arena, profile->type->address, size);
}

static bool count_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                       void *context)
{
    struct ledger *ledger = context;
    struct python *python = worker->python;
    struct allocator_account *sums = &ledger->sums.allocators[span->allocator];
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
        struct size_class *class = &ledger->sums.size_classes[size / WORD];
        *class = (struct size_class){class->pools + 1, class->used_blocks + used,
                                     class->free_blocks + unused};
    }

    if (span->holds_no_objects || size > LARGEST_SIZE_CLASS)
        return true;
    const uint8_t *bytes = read_bytes(python, pool->first, pool->carved * size);
    for (uint64_t i = 0; bytes && i < pool->carved; i++) {
        struct payload block = {pool->first + i * size, size, bytes + i * size};
        if (!is_free_block(&free_blocks, i) && !count_spare(ledger, span, block))
            return false;
    }
    return bytes != NULL;
}

static bool count_span(struct worker *worker, size_t index, void *context)
{
    struct books *books = context;
    struct ledger *ledger = &books->ledgers[worker->index];
    const struct span *span = &worker->heap->survey.spans.items[index];
    struct allocator_account *sums = &ledger->sums.allocators[span->allocator];
    uint64_t used_before = sums->used;
    uint64_t size = span->end - span->start;
    sums->total += size;
    if (!heap_visit_pools(worker, span, count_pool, ledger))
        return false;
    uint64_t used = sums->used - used_before;
    bool is_pinned =
        span->allocator != ALLOCATOR_MALLOC && used && used < size / PINNED_ARENA_SHARE;
    ledger->sums.arena_count +=
        span->allocator == ALLOCATOR_OBMALLOC || (span->allocator == ALLOCATOR_MIMALLOC && used);
    ledger->sums.pinned_count += is_pinned;
    ledger->sums.pinned_bytes += is_pinned ? size : 0;
    books->is_pinned[index] = is_pinned;
    return true;
}

static bool place_bytes(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct ledger *ledger = visitor->context;
    const struct heap *heap = ledger->worker->heap;
    const struct span *span = ledger->last_span;
    if (!span || address < span->start || address >= span->end)
        span = ledger->last_span = survey_span_at(&heap->survey, address);
    if (span)
        ledger->sums.allocators[span->allocator].objects += size;
    else if (heap_is_static(heap, address))
        ledger->static_objects += size;
    else
        ledger->loose_objects += size;
    return true;
}

static bool place_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct books *books = context;
    struct ledger *ledger = &books->ledgers[worker->index];
    struct block_visitor visitor = {place_bytes, ledger};
    uint64_t size = 0;
    if (!size_in_block(worker->python, found, &size))
        return heap_survive_object(worker->heap);
    place_bytes(&visitor, found->object.address, size);
    const struct span *span = ledger->last_span;
    if (span && books->is_pinned[span - worker->heap->survey.spans.items] &&
        !tally_add(&ledger->pinning, &worker->python->arena,
                   class_address_of(worker->python, found), size))
        return false;
    return size_visit_blocks(worker, found, &visitor) || heap_survive_object(worker->heap);
}

static bool add_ledger(struct account *account, const struct ledger *ledger)
{
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
        struct allocator_account *sum = &account->allocators[i];
        const struct allocator_account *part = &ledger->sums.allocators[i];
        sum->total += part->total;
        sum->used += part->used;
        sum->free_blocks += part->free_blocks;
        sum->free_pools += part->free_pools;
        sum->block_count += part->block_count;
        sum->objects += part->objects;
        sum->spare += part->spare;
    }
    for (size_t i = 0; i < COUNT_OF(account->size_classes); i++) {
        account->size_classes[i].pools += ledger->sums.size_classes[i].pools;
        account->size_classes[i].used_blocks += ledger->sums.size_classes[i].used_blocks;
        account->size_classes[i].free_blocks += ledger->sums.size_classes[i].free_blocks;
    }
    account->arena_count += ledger->sums.arena_count;
    account->pinned_count += ledger->sums.pinned_count;
    account->pinned_bytes += ledger->sums.pinned_bytes;
    account->files -= min_u64(account->files, ledger->static_objects);
    account->anonymous -= min_u64(account->anonymous, ledger->loose_objects);
    return tally_list_add(&account->pinning, &ledger->pinning) &&
           tally_list_add(&account->spare, &ledger->spare);
}

static uint64_t bytes_outside_spans(const struct survey *survey, address_t start, address_t end)
{
    uint64_t bytes = end - start;
    for (size_t i = survey_span_after(survey, start);
         i < survey->spans.count && survey->spans.items[i].start < end; i++)
        bytes -=
            min_u64(survey->spans.items[i].end, end) - max_u64(survey->spans.items[i].start, start);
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
        extents_visit(&heap->survey.extents, thread->sp, end, take_end, &end);
    return end;
}

static bool account_regions(const struct heap *heap, struct account *account)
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
        account->stacks +=
            bytes_outside_spans(&heap->survey, thread->sp, stack_end(heap, thread, region));
    }
    vector_for_each (region, &regions) {
        if (holds_stack[region - regions.items])
            continue;
        uint64_t bytes = bytes_outside_spans(&heap->survey, region->start, region->end);
        if (region->kind == REGION_STACK)
            account->stacks += bytes;
        else if (region->kind == REGION_FILE || target_module_at(target, region->start))
            account->files += region->readable ? bytes : 0;
        else if (region->writable)
            account->anonymous += bytes;
    }
    return true;
}

bool account_make(struct heap *heap, struct account *account)
{
    size_t span_count = heap->survey.spans.count;
    CLEANUP(free_pointer) bool *is_pinned = calloc(span_count + 1, sizeof *is_pinned);
    struct books books = {.is_pinned = is_pinned};
    for (unsigned i = 0; i < heap->worker_count; i++)
        books.ledgers[i].worker = &heap->workers[i];
    bool going = (is_pinned || fail_no_memory()) && account_regions(heap, account) &&
                 heap_run(heap, "reading the allocators", span_count, count_span, &books) &&
                 heap_visit_all(heap, "placing objects", place_object, &books);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        going = going && add_ledger(account, &books.ledgers[i]);
        address_map_free(&books.ledgers[i].pinning);
        address_map_free(&books.ledgers[i].spare);
    }
    tally_list_merge(&account->pinning);
    tally_list_merge(&account->spare);
    return going;
}

void account_free(struct account *account)
{
    vector_free(&account->pinning);
    vector_free(&account->spare);
    *account = (struct account){0};
}
