/* Finds objects in the blocks that the allocators have handed out. */
#include "heap/recognize.h"
#include "heap/search.h"
#include "heap/size.h"
#include "object/kind.h"

enum {
    /* Objects/intobject.c and floatobject.c of Python 2: a link, then as many as fit. */
    NUMBER_BLOCK_SIZE = 1000,
    NUMBER_BLOCK_SLACK = 24,
    ROUNDING_SLACK = 64,
};

/* Neighbours go into the index together, because each addition locks its cell. */
struct neighbours {
    address_t first;
    uint32_t bits;
};

static bool index_neighbours(struct search *search, struct neighbours *neighbours)
{
    uint32_t bits = neighbours->bits;
    neighbours->bits = 0;
    return !bits || object_set_add(search->worker->heap->objects, neighbours->first, bits);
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

/* C code keeps structs that start with a number and a type; few are of that type's size too. */
static bool suits_block(const struct profile *profile, uint64_t size, uint64_t room,
                        const struct span *span)
{
    if (profile->prefix)
        return size <= room || profile->type->basicsize <= room;
    if (!size || size > room)
        return span->allocator != ALLOCATOR_MALLOC;
    return !profile->fixed_size || room <= 2 * size + ROUNDING_SLACK;
}

/* A short C string in the block of a dead object() has that one's type after it. */
static inline bool is_doubtful(const struct python *python, const struct heap_object *found,
                               uint64_t size)
{
    return size == python->layout->object.shape.size &&
           refcount_of(python, (struct view){.bytes = found->header}).count >= ' ';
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
    if (!suits_block(found.profile, size, block.size, span))
        return true;
    if (is_doubtful(worker->python, &found, size))
        return vector_push(&search->doubtful, found.object.address);
    search->allocated_types += found.object.type->kind == &type_kind;
    return search_count(search, &found, size) &&
           add_neighbour(search, neighbours, found.object.address);
}

static bool search_pool(struct search *search, const struct span *span, const struct pool *pool)
{
    struct python *python = search->worker->python;
    struct free_blocks free_blocks;
    uint64_t size = pool->block_size;
    const uint8_t *bytes = read_bytes(python, pool->first, pool->carved * size);
    if (!bytes || !pool_find_free(python, pool, &free_blocks))
        return false;
    struct neighbours neighbours = {0};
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
    struct search *search = (struct search *)context + worker->index;
    const struct survey *survey = &worker->heap->survey;
    const struct span *span = &survey->spans.items[index];
    for (struct pool pool = {.end = span->start};
         pool.end < span->end && !span->holds_no_objects;) {
        if (!(span_read_pool(worker->python, survey, span, pool.end, &pool) &&
              search_pool(search, span, &pool)) &&
            !heap_survive(worker->heap))
            return false;
    }
    return true;
}

bool search_blocks(struct heap *heap, struct search *searches)
{
    return heap_run(heap, "finding objects", heap->survey.spans.count, search_span, searches);
}
