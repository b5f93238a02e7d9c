/* What a code object tells of the text that it was compiled from, copied out of the target. */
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
    const uint8_t *bytecode; /* NULL if the code could not be read, or came from no Python */
    uint64_t bytecode_size;
    const struct code_word
        *words; /* with those of its lambdas and comprehensions; NULL if too many */
    size_t word_count;
};

/* `summary` starts zeroed. Damage leaves fewer of them, and is no failure. */
MUST_CHECK bool code_summary_read(struct python *python, const struct code *code,
                                  struct arena *arena, struct code_summary *summary);
