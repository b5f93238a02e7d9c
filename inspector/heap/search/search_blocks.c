/* Finds objects in the blocks that the allocators have handed out. */
#include "heap/search/recognize.h"
#include "heap/search/search.h"
#include "heap/size.h"
#include "object/kind.h"

enum {
    /* Objects/intobject.c and floatobject.c of Python 2: a link, then as many as fit. */
    NUMBER_BLOCK_SIZE = 1000,
    NUMBER_BLOCK_SLACK = 24,
    ROUNDING_SLACK = 64,
    PLAUSIBLE_COUNT = 1 << 20,
    MALLOC_SLACK = 3 * WORD, /* the most that glibc adds to a small block */
};

/* A pool's objects go into the index by cells, with a lock only where pools may share one. */
struct neighbours {
    address_t first;
    uint32_t bits;
    bool owns_cells;
};

static inline bool index_neighbours(struct search *search, struct neighbours *neighbours)
{
    struct object_set *objects = search->worker->heap->objects;
    uint32_t bits = neighbours->bits;
    neighbours->bits = 0;
    if (!bits || !neighbours->owns_cells)
        return !bits || object_set_add(objects, neighbours->first, bits);
    struct tile_cell *cell = object_set_make_cell(objects, neighbours->first);
    if (cell)
        cell->bits |= bits;
    return cell != NULL;
}

static inline bool add_neighbour(struct search *search, struct neighbours *neighbours,
                                 address_t address)
{
    if ((address ^ neighbours->first) >= TILE_CELL_SIZE && !index_neighbours(search, neighbours))
        return false;
    neighbours->first = address;
    neighbours->bits |= tile_bit_of(address);
    return true;
}

static bool search_number_block(struct search *search, struct payload block)
{
    struct worker *worker = search->worker;
    uint32_t size = worker->python->layout->machine_int.shape.size;
    for (uint64_t at = WORD; at + size <= min_u64(block.size, NUMBER_BLOCK_SIZE); at += size) {
        struct profile *profile = recognize_header(worker, block.bytes + at);
        if (!profile)
            continue;
        const struct type *type = profile->type;
        struct heap_object found = {{block.start + at, type}, profile, block.bytes + at, NO_OBJECT};
        if (type != type->kind_type ||
            (type->kind != &machine_int_kind && type->kind != &real_kind))
            break;
        if (!search_admit(search, &found, size))
            return false;
    }
    return true;
}

enum verdict {
    VERDICT_OBJECT,
    VERDICT_DOUBTFUL, /* damaged, or no object: it counts if something refers to it */
    VERDICT_NO_OBJECT,
};

static bool is_on_its_ring(const struct worker *worker, const struct heap_object *found)
{
    const struct layout *layout = worker->python->layout;
    uint32_t size = layout->gc_head.shape.size;
    address_t next = load_word(found->header - size + layout->gc_head.next.offset);
    const uint8_t *neighbour =
        extents_peek(&worker->heap->survey.extents, next & ~(uint64_t)GC_LINK_FLAGS, size);
    return neighbour && (load_word(neighbour + layout->gc_head.previous.offset) &
                         ~(uint64_t)GC_LINK_FLAGS) == found->object.address - size;
}

/* A C string that ends in a dead object's count leaves its type, but has text for links. */
static inline enum verdict judge_gc_head(const struct worker *worker,
                                         const struct heap_object *found, uint64_t count)
{
    const struct layout *layout = worker->python->layout;
    const uint8_t *head = found->header - layout->gc_head.shape.size;
    bool is_sane =
        layout->gc_head.refs.present
            ? load_word(head + layout->gc_head.refs.offset) + LOWEST_ADDRESS <= REFCOUNT_BITS
            : load_word(head + layout->gc_head.next.offset) <= REFCOUNT_BITS ||
                  load_word(head + layout->gc_head.previous.offset) <= REFCOUNT_BITS;
    if (!is_sane)
        return count < ' ' ? VERDICT_DOUBTFUL : VERDICT_NO_OBJECT;
    return count < LOWEST_ADDRESS || is_on_its_ring(worker, found) ||
                   refcount_of(worker->python, (struct view){.bytes = found->header}).immortal
               ? VERDICT_OBJECT
               : VERDICT_DOUBTFUL;
}

/* C code keeps structs that start with a number and a type, and strings over what is left of dead
 * objects. */
static inline enum verdict judge(const struct worker *worker, const struct heap_object *found,
                                 uint64_t size, struct payload block, const struct span *span)
{
    const struct python *python = worker->python;
    const struct type *type = found->object.type;
    uint64_t header_size = worker->header.size;
    uint64_t count = load_word(found->header + worker->header.count_offset) & REFCOUNT_BITS;
    /* A bare object() has nothing else to vouch for it, but it gets the smallest block. */
    bool is_bare = size == header_size;
    bool has_room = block.size > size + (span->allocator == ALLOCATOR_MALLOC ? MALLOC_SLACK : 0);
    if (python->features.free_threaded && span->allocator != ALLOCATOR_MIMALLOC &&
        size > block.size)
        return VERDICT_NO_OBJECT;
    if (python->features.free_threaded)
        return is_bare && has_room ? VERDICT_DOUBTFUL : VERDICT_OBJECT;
    if (found->object.address != block.start && type->prefix.gc_head)
        return type->basicsize <= block.size ? judge_gc_head(worker, found, count)
                                             : VERDICT_NO_OBJECT;
    if (type->kind == &type_kind)
        return VERDICT_OBJECT;
    /* Where a heap lies low, the link that ends a list is so small that a count could equal it. */
    if (span->allocator == ALLOCATOR_MALLOC &&
        glibc_starts_with_link(&worker->heap->survey, found->object.address))
        return count < PLAUSIBLE_COUNT ? VERDICT_DOUBTFUL : VERDICT_NO_OBJECT;
    if (!size || size > block.size)
        return span->allocator == ALLOCATOR_MALLOC || block.size == header_size ? VERDICT_NO_OBJECT
                                                                                : VERDICT_DOUBTFUL;
    if (found->profile->fixed_size && block.size > 2 * size + ROUNDING_SLACK)
        return VERDICT_NO_OBJECT;
    return is_bare && (has_room || count >= ' ') ? VERDICT_DOUBTFUL : VERDICT_OBJECT;
}

static bool search_block(struct search *search, const struct span *span, struct payload block,
                         struct neighbours *neighbours)
{
    struct worker *worker = search->worker;
    struct heap_object found;
    uint64_t size = 0;
    bool may_be_object = recognize_payload(&block);
    if (!may_be_object || !recognize_object(worker, block, &found))
        return !worker->python->features.python2 ||
               block.size - (NUMBER_BLOCK_SIZE - NUMBER_BLOCK_SLACK) > 2 * NUMBER_BLOCK_SLACK ||
               search_number_block(search, block);

    if (!size_in_block(worker->python, &found, &size) && !heap_survive_object(worker->heap))
        return false;
    enum verdict verdict = judge(worker, &found, size, block, span);
    if (verdict != VERDICT_OBJECT)
        return verdict == VERDICT_NO_OBJECT || vector_push(&search->doubtful, found.object.address);
    return search_count(search, &found, size) &&
           add_neighbour(search, neighbours, found.object.address);
}

static bool search_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                        void *context)
{
    struct search *search = context;
    struct python *python = worker->python;
    struct free_blocks free_blocks;
    uint64_t size = pool->block_size;
    const uint8_t *bytes = read_bytes(python, pool->first, pool->carved * size);
    if (!bytes || !pool_find_free(python, pool, &free_blocks))
        return false;
    struct neighbours neighbours = {.owns_cells = span->allocator == ALLOCATOR_OBMALLOC};
    for (uint64_t i = 0; i < pool->carved; i++) {
        __builtin_prefetch(bytes + i * size + PREFETCH_DISTANCE);
        struct payload block = {pool->first + i * size, size, bytes + i * size};
        if (!is_free_block(&free_blocks, i) && !search_block(search, span, block, &neighbours))
            return false;
    }
    return index_neighbours(search, &neighbours);
}

static bool search_span(struct worker *worker, size_t index, void *context)
{
    const struct span *span = &worker->heap->survey.spans.items[index];
    return span->holds_no_objects ||
           heap_visit_pools(worker, span, search_pool, (struct search *)context + worker->index);
}

bool search_blocks(struct heap *heap, struct search *searches)
{
    return heap_run(heap, "finding objects", heap->survey.spans.count, search_span, searches);
}
