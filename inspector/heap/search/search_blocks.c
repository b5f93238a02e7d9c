/* Finds objects in the blocks that the allocators have handed out. */
#include "heap/search/evidence.h"
#include "heap/search/search.h"
#include "heap/size.h"

enum {
    /* Objects/intobject.c and floatobject.c of Python 2: a link, then as many as fit. */
    NUMBER_BLOCK_SIZE = 1000,
    NUMBER_BLOCK_SLACK = 24,
};

/* A pool's addresses go into a set by cells, with a lock only where pools may share one. */
struct cell_batch {
    struct object_set *set;
    address_t first;
    uint32_t bits;
    bool owns_cells;
};

static inline bool flush_batch(struct cell_batch *batch)
{
    uint32_t bits = batch->bits;
    batch->bits = 0;
    if (!bits || !batch->owns_cells)
        return !bits || object_set_add(batch->set, batch->first, bits);
    struct tile_cell *cell = object_set_make_cell(batch->set, batch->first);
    if (cell)
        cell->bits |= bits;
    return cell != NULL;
}

static inline bool add_to_batch(struct cell_batch *batch, address_t address)
{
    if ((address ^ batch->first) >= TILE_CELL_SIZE && !flush_batch(batch))
        return false;
    batch->first = address;
    batch->bits |= tile_bit_of(address);
    return true;
}

static bool search_number_block(struct search *search, struct payload block)
{
    struct worker *worker = search->worker;
    uint32_t size = worker->python->layout->machine_int.shape.size;
    block.size = min_u64(block.size, NUMBER_BLOCK_SIZE);
    block.bytes = read_bytes(worker->python, block.start, block.size);
    for (uint64_t at = WORD; block.bytes && at + size <= block.size; at += size) {
        struct profile *profile = recognize_header(worker, block.bytes + at);
        if (!profile)
            continue;
        const struct type *type = profile->type;
        struct heap_object found = {{block.start + at, type}, profile, block.bytes + at, NO_OBJECT};
        if (type != type->kind_type ||
            (type->kind_id != KIND_MACHINE_INT && type->kind_id != KIND_REAL))
            break;
        if (!search_add(search, &found, size))
            return false;
    }
    return true;
}

static bool search_other_block(struct search *search, struct payload block)
{
    if (search->worker->python->features.python2 &&
        block.size - (NUMBER_BLOCK_SIZE - NUMBER_BLOCK_SLACK) <= 2 * NUMBER_BLOCK_SLACK)
        return search_number_block(search, block);
    return block.size <= SMALL_BLOCK ||
           vector_push(&search->large_blocks, (struct window){block.start, block.size, NULL});
}

static bool search_block(struct search *search, const struct span *span, struct payload block,
                         struct cell_batch *objects, struct cell_batch *others)
{
    address_t start = block.start;
    struct worker *worker = search->worker;
    struct heap_object found;
    uint64_t size = 0;
    bool may_be_object = recognize_payload(&block);
    if (!may_be_object || !recognize_object(worker, block, &found))
        return add_to_batch(others, start) && search_other_block(search, block);

    if (!size_in_block(worker->python, &found, &size) && !heap_recover_object(worker->heap))
        return false;
    enum verdict verdict = span->allocator == ALLOCATOR_MALLOC
                               ? evidence_judge_in_malloc(worker, &found, size, block)
                               : evidence_judge_in_pool(worker, &found, size, block);
    if (verdict != VERDICT_OBJECT)
        return add_to_batch(others, start) &&
               (verdict == VERDICT_NO_OBJECT
                    ? search_other_block(search, block)
                    : vector_push(&search->doubtful, found.object.address));
    return search_count(search, &found, size) && add_to_batch(objects, found.object.address);
}

static bool search_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                        void *context)
{
    struct search *search = context;
    struct python *python = worker->python;
    struct free_blocks free_blocks;
    uint64_t size = pool->block_size;
    bool is_small = size <= BLOCK_HEAD_SIZE;
    const uint8_t *bytes = is_small ? read_bytes(python, pool->first, pool->carved * size) : NULL;
    if ((is_small && !bytes) || !pool_find_free(python, pool, &free_blocks))
        return false;
    bool owns_cells = span->allocator == ALLOCATOR_OBMALLOC;
    struct cell_batch objects = {worker->heap->objects, .owns_cells = owns_cells};
    struct cell_batch others = {worker->heap->plain_blocks, .owns_cells = owns_cells};
    for (uint64_t i = 0; i < pool->carved; i++) {
        if (is_free_block(&free_blocks, i))
            continue;
        struct payload block =
            is_small ? (struct payload){pool->first + i * size, size, bytes + i * size}
                     : payload_in_pool(python, pool, i);
        if (!block.bytes)
            continue;
        __builtin_prefetch(block.bytes + PREFETCH_DISTANCE);
        if (span->holds_no_objects ? !add_to_batch(&others, block.start)
                                   : !search_block(search, span, block, &objects, &others))
            return false;
    }
    return flush_batch(&objects) && flush_batch(&others);
}

static bool search_span(struct worker *worker, size_t index, void *context)
{
    const struct span *span = &worker->heap->map.spans.items[index];
    return heap_visit_pools(worker, span, search_pool, (struct search *)context + worker->index);
}

bool search_blocks(struct heap *heap, struct search *searches)
{
    return heap_run(heap, "finding objects", heap->map.spans.count, search_span, searches);
}
