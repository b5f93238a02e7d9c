/* Finds whether an object is static, cached or interned, so that its count says little. */
#pragma once

#include "object/object.h"

struct sharing {
    bool is_static; /* in a module's data, and not on the heap */
    bool is_cached_int;
    bool is_interned;
};

MUST_CHECK bool sharing_of(struct python *python, struct object object, struct sharing *sharing);
