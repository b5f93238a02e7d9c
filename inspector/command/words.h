/* A line that was typed in a debugger, as words. Unlike a shell, this keeps CACHE['a b'] whole. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct words {
    VECTOR(const char *) list;
    struct arena arena;
};

MUST_CHECK bool words_split(struct words *words, const char *line);
void words_free(struct words *words);
