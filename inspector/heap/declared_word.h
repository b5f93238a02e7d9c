/* Reads a struct member by name, for rare reads of members that the layout does not list. */
#pragma once

#include "object/read.h"

/* Returns the word; 0 if the build has no such member or it cannot be read. */
static inline uint64_t declared_word(struct python *python, struct shape shape, address_t base,
                                     const char *name)
{
    struct c_member field;
    uint64_t word = 0;
    return shape.declaration &&
                   struct_follow(shape.declaration, name, strlen(name), &field) == PATH_FOUND &&
                   read_word(python, base + field.offset, &word)
               ? word
               : 0;
}
