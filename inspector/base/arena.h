/* An allocator whose memory is freed all at once. A zeroed arena is empty. */
#pragma once

#include "base/basics.h"

struct arena {
    struct arena_block *blocks;
    size_t used; /* of the newest block */
};

/* The memory is zeroed, and aligned for any type. Allocations set the error when they fail. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);

/* Returns a copy that is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces the string by a copy in the arena. NULL stays NULL. */
MUST_CHECK bool arena_keep(struct arena *arena, const char **string);

/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);
