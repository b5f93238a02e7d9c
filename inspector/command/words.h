/* The words of a command line. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct words {
    VECTOR(const char *) list;
    struct arena arena;
};

/* For a line that was typed in a debugger. Unlike a shell, this keeps CACHE['a b'] whole. */
MUST_CHECK bool words_split(struct words *words, const char *line);
void words_free(struct words *words);

bool word_is_option(const char *word);

/* Decimal digits alone. */
bool word_is_number(const char *word);

/* False, with no error set, unless it is a number that fits. */
MUST_CHECK bool word_read_number(const char *word, uint64_t *number);
