/* Words that only the audit reads, a few times, and that it can do without. */
#pragma once

#include "object/read.h"

/* By its name in the struct's declaration; 0 if the build has no such word or it cannot be read. */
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
