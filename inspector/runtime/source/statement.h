/* Splits one logical line of Python into tokens, precisely enough to tell names from strings. */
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
    bool is_whole; /* false if the statement has no end, or is very long */
};

/* Reads the statement that includes `line`, which must exist. A statement must start on line
 * `from`. `statement` starts zeroed. */
MUST_CHECK bool statement_read(const struct source_file *file, int from, int line,
                               struct statement *statement);
