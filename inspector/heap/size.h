/* The bytes of an object: its prefix, itself, and the blocks that it alone owns. */
#pragma once

#include "heap/heap.h"

/* The prefix and the object. */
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

/* Those that its kind names, and an instance's separate array of values. */
MUST_CHECK bool size_visit_known_blocks(struct python *python, struct object object,
                                        struct block_visitor *visitor);

/* Those, and the inferred ones. */
MUST_CHECK bool size_visit_blocks(struct worker *worker, const struct heap_object *found,
                                  struct block_visitor *visitor);

/* What the census counts for it. Damage makes it smaller, and is no failure. */
MUST_CHECK bool size_of_object(struct worker *worker, const struct heap_object *found,
                               uint64_t *bytes);

/* Its type; but for a classic instance, its class. */
static inline address_t class_address_of(struct python *python, const struct heap_object *found)
{
    address_t class = 0;
    return found->profile->is_classic && read_field(python, found->object.address,
                                                    python->layout->classic_instance.class, &class)
               ? class
               : found->object.type->address;
}
