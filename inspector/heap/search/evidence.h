/*
 * Decides whether memory that looks like an object really is one. C code keeps structs that start
 * with a number and a type, and its strings and structs overwrite parts of dead objects.
 */
#pragma once

#include "heap/recognize.h"
#include "object/children.h"

enum {
    ROUNDING_SLACK = 64
};

enum verdict {
    VERDICT_OBJECT,
    VERDICT_DOUBTFUL, /* counts as an object only if an exact reference leads to it */
    VERDICT_NO_OBJECT,
};

/* Reads the addresses of the object's neighbours in the collector's list; 0 where it has none. */
void evidence_list_neighbours(const struct worker *worker, struct object object,
                              address_t neighbours[2]);

/* Whether a neighbour in the collector's list links back to the object, as to no other data. */
bool evidence_is_tracked(const struct worker *worker, struct object object);

/* Whether the object has the GC head that its type requires: linked, or cleanly untracked. */
bool evidence_has_sound_head(const struct worker *worker, struct object object);

/* A C string can overwrite a dead object's GC head and count, and leave its type intact. */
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
    return count < LOWEST_ADDRESS || evidence_is_tracked(worker, found->object) ||
                   heap_refcount(worker->python, found).immortal
               ? VERDICT_OBJECT
               : VERDICT_DOUBTFUL;
}

/* Judges the header at the start of a malloc block. `size` is 0 if the object's is impossible. */
enum verdict evidence_judge_in_malloc(struct worker *worker, const struct heap_object *found,
                                      uint64_t size, struct payload block);

/* Judges a header in a pool of Python's own. Inline, because it runs for nearly every object. */
static inline enum verdict evidence_judge_in_pool(const struct worker *worker,
                                                  const struct heap_object *found, uint64_t size,
                                                  struct payload block)
{
    const struct type *type = found->object.type;
    uint64_t header_size = worker->header.size;
    uint64_t count = load_word(found->header + worker->header.count_offset) & REFCOUNT_BITS;
    /* A bare object() has only a header, so the evidence is that it gets the smallest block. */
    bool is_bare = size == header_size;
    if (worker->python->features.free_threaded)
        return is_bare && block.size > size ? VERDICT_DOUBTFUL : VERDICT_OBJECT;
    if (found->object.address != block.start && type->prefix.gc_head)
        return type->basicsize <= block.size ? judge_gc_head(worker, found, count)
                                             : VERDICT_NO_OBJECT;
    if (type->kind_id == KIND_TYPE)
        return VERDICT_OBJECT;
    if (!size || size > block.size)
        return block.size == header_size ? VERDICT_NO_OBJECT : VERDICT_DOUBTFUL;
    if (found->profile->fixed_size && block.size > 2 * size + ROUNDING_SLACK)
        return VERDICT_DOUBTFUL;
    return is_bare && (block.size > size || count >= ' ') ? VERDICT_DOUBTFUL : VERDICT_OBJECT;
}

/* Whether the reference count is one that a live object can have, and not text or a pointer. */
bool evidence_has_plausible_count(const struct worker *worker, const struct heap_object *found);
