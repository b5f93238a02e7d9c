/* An arena allocator that hands out memory from a list of large blocks. */
#include "base/arena.h"

#include "base/error.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_BLOCK_SIZE = 1 << 10, /* most arenas hold a few strings, and each block is zeroed */
    LARGEST_SHARED_BLOCK = 1 << 20,
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) unsigned char bytes[];
};

static bool add_block(struct arena *arena, size_t needed)
{
    size_t usual =
        arena->blocks ? min_u64(2 * arena->blocks->size, LARGEST_SHARED_BLOCK) : FIRST_BLOCK_SIZE;
    size_t size = max_u64(needed, usual);
    struct arena_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return fail_no_memory();
    block->older = arena->blocks;
    block->size = size;
    arena->blocks = block;
    arena->used = 0;
    return true;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX) {
        (void)fail_no_memory();
        return NULL;
    }
    total = align_up(total, alignof(max_align_t));
    if ((!arena->blocks || total > arena->blocks->size - arena->used) && !add_block(arena, total))
        return NULL;
    void *bytes = arena->blocks->bytes + arena->used;
    arena->used += total;
    return bytes;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size + 1, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

bool arena_keep(struct arena *arena, const char **string)
{
    return !*string || (*string = arena_copy(arena, *string, strlen(*string)));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *string = arena_alloc(arena, size, 1);
    if (string) {
        va_start(arguments, format);
        vsnprintf(string, size, format, arguments);
        va_end(arguments);
    }
    return string;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
}
