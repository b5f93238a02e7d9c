/* Copies a code object's line table, bytecode, names and constants, to check its source text. */
#pragma once

#include "object/frames/code.h"

enum {
    MAX_WORD_LENGTH = 200 /* a longer string is left out */
};

/* A name, or a constant as text: a string's content, or a number's repr(). */
struct code_word {
    const char *text;
    uint8_t argument; /* the low byte of its index, by which an instruction refers to it */
};

struct code_summary {
    struct line_table table;
    const uint8_t *bytecode; /* NULL if the code could not be read, or has no Python source */
    uint64_t bytecode_size;
    const struct code_word
        *words; /* with those of its lambdas and comprehensions; NULL if too many */
    size_t word_count;
};

/* Fills in `summary`, which starts zeroed. Damage leaves it incomplete, and is not a failure. */
MUST_CHECK bool code_summary_read(struct python *python, const struct code *code,
                                  struct arena *arena, struct code_summary *summary);
