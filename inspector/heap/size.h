/* The size of an object: its prefix, its body, and the blocks that it alone owns. */
#pragma once

#include "heap/heap.h"

/* Computes the size of the prefix and the body. */
MUST_CHECK static inline bool size_in_block(struct python *python, const struct heap_object *found,
                                            uint64_t *size)
{
    struct form form;
    *size = found->profile->fixed_size;
    if (*size)
        return true;
    if (!object_form(python, found->object, &form))
        return false;
    *size = found->profile->prefix + form.size;
    return true;
}

struct block_visitor;

/* Visits the blocks that the object's kind names, and an instance's separate array of values. */
MUST_CHECK bool size_visit_known_blocks(struct python *python, struct object object,
                                        struct block_visitor *visitor);

/* Visits the object's known and inferred blocks. */
MUST_CHECK bool size_visit_blocks(struct worker *worker, const struct heap_object *found,
                                  struct block_visitor *visitor);

/* Computes the size that the census counts. Damage makes it smaller, and is not a failure. */
MUST_CHECK bool size_of_object(struct worker *worker, const struct heap_object *found,
                               uint64_t *bytes);

/* Returns the address of the object's type, or of a classic instance's class. */
static inline address_t class_address_of(struct python *python, const struct heap_object *found)
{
    address_t class = 0;
    return found->profile->is_classic && read_field(python, found->object.address,
                                                    python->layout->classic_instance.class, &class)
               ? class
               : found->object.type->address;
}
