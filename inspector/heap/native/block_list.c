#include "heap/native/block_list.h"

#include "heap/recognize.h"
#include "heap/size.h"
#include "heap/tracemalloc.h"

typedef VECTOR(struct native_block) native_block_list;

struct listing {
    const struct native *native;
    native_block_list *by_span;
    const struct object_set *traces;
};

/* tracemalloc has two blocks for each one that it traces. They own nothing, and are left out. */
static bool add_trace(struct worker *worker, const struct trace *trace, void *traces)
{
    (void)worker;
    return trace->entry >> 32 >= TILE_TABLES || trace->value >> 32 >= TILE_TABLES ||
           (object_set_add(traces, trace->entry, tile_bit_of(trace->entry)) &&
            object_set_add(traces, trace->value, tile_bit_of(trace->value)));
}

bool block_list_is_python_memory(const struct heap *heap, address_t start, uint64_t size)
{
    return object_set_has_any(heap->owned_blocks, NULL, start, start + size) ||
           object_set_has_any(heap->objects, NULL, start, start + size);
}

static bool list_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                      void *context)
{
    const struct listing *listing = context;
    const struct heap *heap = worker->heap;
    if (!pool->carved ||
        !object_set_has_any(heap->plain_blocks, heap->owned_blocks, pool->first, pool->end))
        return true;
    for (uint32_t i = 0; i < pool->carved; i++) {
        address_t start = pool->first + i * pool->block_size;
        if (!object_set_has(heap->plain_blocks, start) ||
            block_list_is_python_memory(heap, start, pool->block_size) ||
            object_set_has_any(listing->traces, NULL, start, start + pool->block_size))
            continue;
        struct payload payload = payload_in_pool(worker->python, pool, i);
        if (!payload.bytes || (recognize_payload(&payload) && payload.size <= LARGEST_POOL_BLOCK &&
                               recognize_spare(worker, payload)))
            continue;
        uint64_t bytes = touched_bytes(listing->native->residency, start, pool->block_size);
        struct native_block block = {
            .start = payload.start,
            .size = payload.start == start ? pool->block_size : payload.size,
            .bytes = bytes + (span->allocator == ALLOCATOR_MALLOC ? WORD : 0),
        };
        if (!vector_push(&listing->by_span[span - heap->map.spans.items], block))
            return false;
    }
    return true;
}

/* In a heap of Python objects nearly every plain block is a container's, and its span is skipped.
 */
static bool list_span(struct worker *worker, size_t index, void *context)
{
    const struct heap *heap = worker->heap;
    const struct span *span = &heap->map.spans.items[index];
    return !object_set_has_any(heap->plain_blocks, heap->owned_blocks, span->start, span->end) ||
           heap_visit_pools(worker, span, list_pool, context);
}

static bool add_blocks(struct native *native, const native_block_list *blocks)
{
    vector_for_each (block, blocks) {
        if (!vector_push(&native->blocks, *block) ||
            !object_set_add(native->starts, block->start, tile_bit_of(block->start)))
            return false;
    }
    return true;
}

bool block_list_make(struct native *native)
{
    size_t span_count = native->heap->map.spans.count;
    CLEANUP(free_pointer) native_block_list *by_span = sparse_array(span_count, sizeof *by_span);
    if (!by_span)
        return false;
    struct tracemalloc tracemalloc = {0};
    struct object_set *traces = object_set_create();
    bool ok = traces && tracemalloc_find(native->heap, &tracemalloc) &&
              tracemalloc_visit(native->heap, &tracemalloc, add_trace, traces) &&
              heap_run(native->heap, "listing native memory", span_count, list_span,
                       &(struct listing){native, by_span, traces});
    object_set_destroy(traces);
    for (size_t i = 0; i < span_count; i++) {
        ok = ok && add_blocks(native, &by_span[i]);
        vector_free(&by_span[i]);
    }
    native->allocated_count = native->blocks.count;
    return ok && object_set_number(native->starts);
}
