/* Rejects an address inside another object, where two words only look like a count and a type. */
#pragma once

#include "object/object.h"

/* Fails with ERROR_CORRUPT if the allocator's pool shows that no block starts where it would. */
MUST_CHECK bool check_not_interior(struct python *python, struct object object);
