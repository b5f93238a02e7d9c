/* Splits a command line into words, and recognises options and numbers. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct words {
    VECTOR(const char *) list;
    struct arena arena;
};

/* Splits a line that was typed in a debugger. Unlike a shell, this keeps CACHE['a b'] whole. */
MUST_CHECK bool words_split(struct words *words, const char *line);

/* Splits a command's name, its options, and SQL. A string within the SQL keeps its quotes. */
MUST_CHECK bool words_split_sql(struct words *words, const char *line);
void words_free(struct words *words);

bool word_is_option(const char *word);

/* Whether the word consists of decimal digits. */
bool word_is_number(const char *word);

/* Returns false, with no error set, unless the word is a number that fits. */
MUST_CHECK bool word_read_number(const char *word, uint64_t *number);

/* These read a positive number with an optional unit, as in "2.5s" and "512MiB". Sizes count in
 * powers of 1,024. They return false, with no error set, for any other word. */
MUST_CHECK bool word_read_duration(const char *word, uint64_t *microseconds);
MUST_CHECK bool word_read_size(const char *word, uint64_t *bytes);
