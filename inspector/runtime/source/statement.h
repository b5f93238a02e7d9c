/* The tokens of one logical line of Python, as far as telling words from strings takes. */
#pragma once

#include "base/vector.h"
#include "runtime/source/file.h"

enum token_kind {
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_FORMAT, /* an f-string or a t-string, with all that is in it */
    TOKEN_SIGN,   /* any other character */
};

struct token {
    enum token_kind kind;
    const char *start;
    const char *end; /* a string may end on a later line */
    unsigned depth;  /* of the brackets around it */
};

struct statement {
    VECTOR(struct token) tokens; /* none on a blank line or a comment's */
    int first_line;
    int last_line;
    bool is_whole; /* false if it has no end, or is very long */
};

/* The one that takes in `line`, which the file has. Some statement has to start on line `from`.
 * `statement` starts zeroed. */
MUST_CHECK bool statement_read(const struct source_file *file, int from, int line,
                               struct statement *statement);
