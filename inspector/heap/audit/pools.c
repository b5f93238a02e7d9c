/* Checks the allocators' metadata: free lists, pool headers, and the sizes of malloc's chunks. */
#include "heap/audit/checks.h"
#include "heap/recognize.h"

static struct finding finding_in(const struct verify_context *verify, const struct span *span,
                                 const struct pool *pool, address_t address)
{
    const struct pointer_set *pointers = &verify->thread_pointers.running;
    return (struct finding){
        .kind = FINDING_BROKEN_FREE_LIST,
        .address = address,
        .is_doubt = pointer_set_has_range(pointers, pool->start, pool->end - pool->start) ||
                    pointer_set_has_range(pointers, span->header, WORD),
        .may_be_overwritten = true,
    };
}

/* Returns the address of a free block's last object if its type remains; else of the block. */
static address_t find_former(struct worker *worker, struct payload block, const char **name)
{
    const struct layout *layout = worker->python->layout;
    for (uint64_t at = 0; at + layout->object.shape.size <= block.size && at <= 6 * WORD;
         at += WORD) {
        struct profile *profile =
            recognize_type(worker, load_word(block.bytes + at + layout->object.type.offset));
        if (profile && profile->prefix == at) {
            *name = type_name(worker->python, profile->type);
            return block.start + at;
        }
    }
    return block.start;
}

static bool note_list(struct verify_context *verify, struct worker *worker, const struct span *span,
                      const struct pool *pool, address_t broken_at)
{
    struct finding finding = finding_in(verify, span, pool, broken_at);
    struct payload block = payload_read(worker->python, broken_at, pool->block_size);
    if (!block.bytes)
        return false;
    if (broken_at < pool->first)
        return verify_add_finding(verify, finding,
                                  "this pool's list of free blocks starts at " ADDRESS
                                  ", which is none of its blocks",
                                  pool->free[0]);
    finding.address = find_former(worker, block, &finding.former_type);
    address_t link = load_word(block.bytes);
    bool is_circle = link - pool->first < pool->carved * pool->block_size &&
                     (link - pool->first) % pool->block_size == 0;
    finding.may_be_overwritten = !is_circle;
    return is_circle
               ? verify_add_finding(
                     verify, finding,
                     "the list of free blocks runs in a circle here, as it does when "
                     "the block at " ADDRESS " is freed twice",
                     link)
               : verify_add_finding(verify, finding,
                                    "this free block of %" PRIu64 " bytes links to " ADDRESS
                                    ", which is no block of its pool: it was written to after it "
                                    "was freed",
                                    pool->block_size, link);
}

static bool check_pool(struct verify_context *verify, struct worker *worker,
                       const struct span *span, struct pool *pool)
{
    struct free_blocks free_blocks;
    if (!span_read_pool(worker->python, &worker->heap->map, span, pool->end, pool))
        return error_last()->code == ERROR_CORRUPT &&
               verify_add_finding(verify, finding_in(verify, span, pool, pool->start), "%s",
                                  error_last()->message);
    return pool_find_free(worker->python, pool, &free_blocks) &&
           (!free_blocks.broken_at || note_list(verify, worker, span, pool, free_blocks.broken_at));
}

static bool check_span(struct worker *worker, size_t index, void *context)
{
    const struct span *span = &worker->heap->map.spans.items[index];
    for (struct pool pool = {.end = span->start};
         pool.end < span->end && span->allocator != ALLOCATOR_MALLOC;) {
        if (!check_pool(context, worker, span, &pool) && !heap_recover(worker->heap))
            return false;
    }
    return true;
}

/* Any thread may be inside malloc, and a chain of chunks may be a stale copy of one. So a break is
 * certain only in a heap that holds live objects, and where no thread is working. */
static bool check_malloc(struct verify_context *verify)
{
    struct heap *heap = verify->heap;
    address_t chunk = heap->map.broken_chunk;
    const struct span *span = chunk ? allocator_span_at(&heap->map, chunk - 1) : NULL;
    struct pool last = {0};
    uint64_t size = 0;
    bool holds_objects = false;
    if (!span || !extents_peek(&heap->map.extents, chunk, 2 * WORD) ||
        !read_word(heap->python, chunk + WORD, &size))
        return true;
    for (last.end = span->start; last.end < span->end;) {
        if (!span_read_pool(heap->python, &heap->map, span, last.end, &last))
            return heap_recover(heap);
    }
    vector_for_each (tile, &heap->objects->tiles) {
        const struct span *other = allocator_span_at(&heap->map, (*tile)->start);
        holds_objects |= other && other->header == span->header;
    }
    struct finding finding = {
        .kind = FINDING_BROKEN_FREE_LIST,
        .address = chunk + 2 * WORD,
        .is_doubt = pointer_set_has_range(&verify->thread_pointers.innermost, last.start,
                                          chunk + 4 * WORD - last.start),
        .may_be_overwritten = true,
    };
    return !holds_objects || verify_add_finding(verify, finding,
                                                "malloc's size word before this block is " ADDRESS
                                                ", which no chunk can have",
                                                size);
}

bool pools_check(struct verify_context *verify)
{
    struct heap *heap = verify->heap;
    return heap_run(heap, "checking free lists", heap->map.spans.count, check_span, verify) &&
           check_malloc(verify);
}
