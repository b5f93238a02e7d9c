#include "heap/size.h"

#include "object/children.h"
#include "object/instance.h"

enum {
    FARTHEST_TAIL = 256, /* from the end of the object's struct */
    SHORTEST_TAIL = 64,  /* less may be the allocator's rounding */
};

static bool visit_values(struct python *python, struct object object, struct block_visitor *visitor)
{
    struct dict_place place;
    struct dict_cursor cursor;
    address_t block = 0;
    uint64_t size = 0;
    if (!instance_dict_place(python, object, &place))
        return false;
    return !place.values || place.dict ||
           (instance_open_entries(python, object, &place, &cursor) &&
            dict_owned_block(&cursor, object.address, &block, &size) &&
            (!block || visitor->visit(visitor, block, size)));
}

bool size_visit_known_blocks(struct python *python, struct object object,
                             struct block_visitor *visitor)
{
    const struct type *type = object.type;
    return (!type->kind->blocks || type->kind->blocks(python, object, visitor)) &&
           (!type->has_managed_dict || python->features.values == VALUES_INLINE ||
            visit_values(python, object, visitor));
}

bool size_visit_tail(struct worker *worker, const struct heap_object *found,
                     struct block_visitor *visitor)
{
    const struct profile *profile = found->profile;
    address_t address = found->object.address;
    address_t end = address + found->object.type->basicsize;
    for (uint32_t i = 0; profile->fixed_size && i < profile->unknown_count; i++) {
        address_t tail = 0;
        struct block block;
        if (!read_word(worker->python, address + profile->unknown_words[i], &tail))
            return false;
        if (tail - end > FARTHEST_TAIL ||
            !allocator_block_at(worker->python, &worker->heap->map, address, &block))
            continue;
        address_t block_end = block.start + block.pool.block_size;
        if (tail + SHORTEST_TAIL < block_end)
            return visitor->visit(visitor, tail, block_end - tail);
    }
    return true;
}

bool size_visit_blocks(struct worker *worker, const struct heap_object *found,
                       struct block_visitor *visitor)
{
    return (!found->profile->has_blocks ||
            size_visit_known_blocks(worker->python, found->object, visitor)) &&
           (!found->profile->unknown_count || size_visit_tail(worker, found, visitor));
}

bool size_add_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    (void)address;
    *(uint64_t *)visitor->context += size;
    return true;
}

bool size_of_object(struct worker *worker, const struct heap_object *found, uint64_t *bytes)
{
    bool may_have_more = false;
    return (size_begin(worker->python, found, bytes, &may_have_more) &&
            (!may_have_more ||
             size_visit_blocks(worker, found, &(struct block_visitor){size_add_block, bytes}))) ||
           heap_recover_object(worker->heap);
}

struct untouched_sum {
    const struct heap *heap;
    const struct residency *residency;
    uint64_t bytes;
};

/* The clean pages of a binary or a file are not in a core, and so would pass for untouched. */
static bool add_untouched(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct untouched_sum *sum = visitor->context;
    if (size >= ALWAYS_TOUCHED && extents_peek(&sum->heap->map.extents, address, size))
        sum->bytes += size - touched_bytes(sum->residency, address, size);
    return true;
}

/* Where only zeros suggest untouched pages, they are believed for the kinds that calloc() makes. */
static bool may_be_untouched(const struct residency *residency, const struct heap_object *found)
{
    enum kind_id kind = found->object.type->kind_id;
    return residency->source != RESIDENCY_FROM_ZEROS || kind == KIND_NDARRAY ||
           kind == KIND_BYTES || kind == KIND_PLAIN;
}

bool size_drop_untouched(struct worker *worker, const struct residency *residency,
                         const struct heap_object *found, uint64_t *bytes)
{
    struct untouched_sum sum = {worker->heap, residency, 0};
    struct block_visitor visitor = {add_untouched, &sum};
    uint64_t size = 0;
    if (!may_be_untouched(residency, found))
        return true;
    if (!size_in_block(worker->python, found, &size) ||
        !add_untouched(&visitor, found->object.address - found->profile->prefix, size) ||
        !size_visit_blocks(worker, found, &visitor))
        return heap_recover_object(worker->heap);
    *bytes -= min_u64(sum.bytes, *bytes);
    return true;
}
