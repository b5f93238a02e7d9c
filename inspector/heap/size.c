#include "heap/size.h"

#include "heap/unknown_words.h"
#include "object/children.h"
#include "object/instance.h"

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

static bool pass_block_on(struct inferred_visitor *inferred, const struct inferred_block *block)
{
    struct block_visitor *visitor = inferred->context;
    return visitor->visit(visitor, block->start, block->size);
}

bool size_visit_blocks(struct worker *worker, const struct heap_object *found,
                       struct block_visitor *visitor)
{
    return (!found->profile->has_blocks ||
            size_visit_known_blocks(worker->python, found->object, visitor)) &&
           (!profile_is_opaque(found->profile) ||
            inferred_visit(worker, found,
                           &(struct inferred_visitor){NULL, pass_block_on, visitor}));
}

static bool add_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    (void)address;
    *(uint64_t *)visitor->context += size;
    return true;
}

bool size_of_object(struct worker *worker, const struct heap_object *found, uint64_t *bytes)
{
    return (size_in_block(worker->python, found, bytes) &&
            (found->profile->is_plain ||
             size_visit_blocks(worker, found, &(struct block_visitor){add_block, bytes}))) ||
           heap_recover_object(worker->heap);
}
