/* The size of an object: its prefix, its body, and the blocks that it alone owns. */
#pragma once

#include "heap/heap.h"
#include "target/footprint.h"

/* Computes the size of the prefix and the body, and whether size_visit_blocks() may add to it. */
MUST_CHECK static inline bool size_begin(struct python *python, const struct heap_object *found,
                                         uint64_t *size, bool *may_have_more)
{
    struct form form;
    *size = found->profile->fixed_size;
    *may_have_more = !found->profile->is_plain;
    if (*size)
        return true;
    if (!object_form(python, found->object, &form))
        return false;
    *size = found->profile->prefix + form.size;
    *may_have_more &= !form.has_no_blocks;
    return true;
}

/* Computes the size of the prefix and the body. */
MUST_CHECK static inline bool size_in_block(struct python *python, const struct heap_object *found,
                                            uint64_t *size)
{
    return size_begin(python, found, size, &(bool){false});
}

struct block_visitor;

/* Visits the blocks that the object's kind names, and an instance's separate array of values. */
MUST_CHECK bool size_visit_known_blocks(struct python *python, struct object object,
                                        struct block_visitor *visitor);

/* Visits the data that a C type has put after an instance in its block, and points to. */
MUST_CHECK bool size_visit_tail(struct worker *worker, const struct heap_object *found,
                                struct block_visitor *visitor);

/* Visits the object's known blocks and its tail. */
MUST_CHECK bool size_visit_blocks(struct worker *worker, const struct heap_object *found,
                                  struct block_visitor *visitor);

/* A block_visitor's function that adds each size to the uint64_t in `context`. */
bool size_add_block(struct block_visitor *visitor, address_t address, uint64_t size);

/* Computes the size that the census counts. Damage makes it smaller, and is not a failure. */
MUST_CHECK bool size_of_object(struct worker *worker, const struct heap_object *found,
                               uint64_t *bytes);

/* Stands in for size_of_object(), so that another analysis can share a pass over all objects. */
struct sizer {
    bool (*size_of)(struct worker *worker, const struct heap_object *found, void *context,
                    uint64_t *bytes);
    void *context;
};

enum {
    ALWAYS_TOUCHED = 16 << 10 /* a smaller block shares most of its pages with its neighbours */
};

/* Returns how much of a block lies in pages that the process has touched. */
static inline uint64_t touched_bytes(const struct residency *residency, address_t start,
                                     uint64_t size)
{
    return size < ALWAYS_TOUCHED ? size : residency_touched(residency, start, start + size);
}

/* Takes the untouched pages out of what size_of_object() gave. */
MUST_CHECK bool size_drop_untouched(struct worker *worker, const struct residency *residency,
                                    const struct heap_object *found, uint64_t *bytes);

/* Computes what freeing the object alone would give back, which is what the graph counts. `sizer`
 * may be NULL. */
MUST_CHECK static inline bool size_touched(struct worker *worker, const struct residency *residency,
                                           const struct sizer *sizer,
                                           const struct heap_object *found, uint64_t *bytes)
{
    return (sizer ? sizer->size_of(worker, found, sizer->context, bytes)
                  : size_of_object(worker, found, bytes)) &&
           (*bytes < ALWAYS_TOUCHED || size_drop_untouched(worker, residency, found, bytes));
}

/* Returns the address of the object's type, or of a classic instance's class. */
static inline address_t class_address_of(struct python *python, const struct heap_object *found)
{
    address_t class = 0;
    return found->profile->is_classic && read_field(python, found->object.address,
                                                    python->layout->classic_instance.class, &class)
               ? class
               : found->object.type->address;
}
