/* Follows `.name` and `[key]` through memory, as Python would but without running its code. */
#pragma once

#include "object/attributes/path_walk.h"

/* Follows `path` from `path[start]` on. The earlier part led to `object`, and is used in messages.
 * Fails with ERROR_USAGE for bad syntax, and ERROR_NOT_FOUND where a step leads nowhere. */
MUST_CHECK bool path_follow(struct python *python, address_t object, const char *path, size_t start,
                            struct path_end *end);

/* Takes any steps at `walk->next` whose result is not stored, but is computed by C code that we
 * can imitate. If there is none, the walk stays as it is. */
MUST_CHECK bool path_take_computed_steps(struct path_walk *walk);
