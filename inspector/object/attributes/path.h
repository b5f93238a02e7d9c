/* Following `.name` and `[key]` through memory, as Python would but without running its code. */
#pragma once

#include "object/identifier.h"
#include "object/member.h"

struct path_end {
    struct member_value value; /* an object, or a C number or string in a member */
    address_t location;        /* of the word or field that holds it; 0 for the start */
    address_t holder;          /* the object that the last step was taken from, or 0 */
};

/* Follows `path` from `path[start]` on. What comes before has led to `object`, and is for messages.
 * Fails with ERROR_USAGE for bad syntax, and ERROR_NOT_FOUND where a step leads nowhere. */
MUST_CHECK bool path_follow(struct python *python, address_t object, const char *path, size_t start,
                            struct path_end *end);
