#include "heap/search/evidence.h"

#include "heap/allocators/allocators.h"
#include "heap/declared_word.h"

enum {
    PLAUSIBLE_COUNT = 1 << 20,
    MALLOC_SLACK = 3 * WORD, /* the most that glibc adds to a small block */
};

static const uint8_t *peek_head(const struct worker *worker, address_t object)
{
    uint32_t size = worker->python->layout->gc_head.shape.size;
    return extents_peek(&worker->heap->map.extents, object - size, size);
}

static void read_neighbours(const struct worker *worker, const uint8_t *head,
                            address_t neighbours[2])
{
    const struct layout *layout = worker->python->layout;
    const uint32_t offsets[] = {layout->gc_head.previous.offset, layout->gc_head.next.offset};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        address_t link = head ? load_word(head + offsets[i]) & ~(uint64_t)GC_LINK_FLAGS : 0;
        neighbours[i] = link ? link + layout->gc_head.shape.size : 0;
    }
}

void evidence_list_neighbours(const struct worker *worker, struct object object,
                              address_t neighbours[2])
{
    read_neighbours(worker, object.type->prefix.gc_head ? peek_head(worker, object.address) : NULL,
                    neighbours);
}

bool evidence_is_tracked(const struct worker *worker, struct object object)
{
    address_t neighbours[2];
    evidence_list_neighbours(worker, object, neighbours);
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        address_t theirs[2];
        read_neighbours(worker, neighbours[i] ? peek_head(worker, neighbours[i]) : NULL, theirs);
        if (theirs[!i] == object.address)
            return true;
    }
    return false;
}

static bool is_untracked(const struct worker *worker, struct object object)
{
    const struct python *python = worker->python;
    struct field refs = python->layout->gc_head.refs;
    const uint8_t *head = peek_head(worker, object.address);
    address_t neighbours[2];
    if (!head)
        return false;
    if (refs.present)
        return (int64_t)load_word(head + refs.offset) >> !python->features.python2 ==
               GC_REFS_UNTRACKED;
    read_neighbours(worker, head, neighbours);
    return !neighbours[0] && !neighbours[1];
}

bool evidence_has_sound_head(const struct worker *worker, struct object object)
{
    return !object.type->prefix.gc_head || is_untracked(worker, object) ||
           evidence_is_tracked(worker, object);
}

bool evidence_has_plausible_count(const struct worker *worker, const struct heap_object *found)
{
    struct refcount refcount = heap_refcount(worker->python, found);
    return refcount.immortal || refcount.count < PLAUSIBLE_COUNT;
}

/* Whether the type's instances are freed, and so allocated, as those of `object` or `type` are. */
static bool uses_python_allocator(struct python *python, const struct type *type)
{
    struct shape shape = python->layout->type.shape;
    address_t function = declared_word(python, shape, type->address, "tp_free");
    while (type->base)
        type = type->base;
    return function && (function == declared_word(python, shape, type->address, "tp_free") ||
                        function == declared_word(python, shape, python->type_type, "tp_free"));
}

/* Python's allocators leave no small block to malloc, except one that has shrunk. */
static bool is_misplaced(struct worker *worker, const struct heap_object *found, uint64_t size)
{
    const struct allocator_map *map = &worker->heap->map;
    const struct type *type = found->object.type;
    bool may_have_shrunk = type->itemsize || has_characters(found->object);
    return (map->uses_mimalloc ||
            (map->pool_size && size <= LARGEST_POOL_BLOCK && !may_have_shrunk)) &&
           uses_python_allocator(worker->python, type);
}

/* Most of malloc's blocks are C data, so a header alone is not enough there. */
enum verdict evidence_judge_in_malloc(struct worker *worker, const struct heap_object *found,
                                      uint64_t size, struct payload block)
{
    const struct type *type = found->object.type;
    bool has_head = found->object.address != block.start;
    if (has_head && evidence_is_tracked(worker, found->object))
        return type->basicsize <= block.size ? VERDICT_OBJECT : VERDICT_NO_OBJECT;
    if (!has_head && type->kind_id == KIND_TYPE && size <= block.size)
        return VERDICT_OBJECT;
    bool is_plausible = evidence_has_plausible_count(worker, found);
    /* In a heap at a low address, the link that ends a list is small enough to be a count. */
    if (!has_head && glibc_starts_with_link(&worker->heap->map, found->object.address))
        return is_plausible ? VERDICT_DOUBTFUL : VERDICT_NO_OBJECT;
    if (!size || size > block.size)
        return has_head && type->basicsize <= block.size ? VERDICT_DOUBTFUL : VERDICT_NO_OBJECT;
    /* A mapped chunk is rounded up to pages, and an int may have had room for more digits. */
    uint64_t slack = size == worker->header.size  ? MALLOC_SLACK
                     : found->profile->fixed_size ? ROUNDING_SLACK
                                                  : size + ROUNDING_SLACK;
    return is_plausible && block.size - size <= slack && !is_misplaced(worker, found, size) &&
                   (!has_head || evidence_has_sound_head(worker, found->object))
               ? VERDICT_OBJECT
               : VERDICT_DOUBTFUL;
}
