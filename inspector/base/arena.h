/* Memory that is freed all at once. A zeroed arena is an empty one. */
#pragma once

#include "base/basics.h"

struct arena {
    struct arena_block *blocks;
    size_t used; /* of the newest block */
};

/* Zeroed, and aligned for any type. Each of these gives NULL, with the error set, on failure. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);

/* A copy with a NUL after it. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces the string by a copy in the arena. NULL stays NULL. */
MUST_CHECK bool arena_keep(struct arena *arena, const char **string);

/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);
