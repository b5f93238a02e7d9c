/* Parses a Python literal that the user wrote, and compares it with an object. */
#pragma once

#include "object/object.h"

enum literal_kind {
    LITERAL_NONE,
    LITERAL_INTEGER, /* True and False too, which equal 1 and 0 */
    LITERAL_REAL,
    LITERAL_STRING,
    LITERAL_BYTES,
    LITERAL_TUPLE,
};

struct literal {
    enum literal_kind kind;
    const char *text; /* a string's content in UTF-8; an integer in decimal */
    size_t length;    /* of the text, or how many items a tuple has */
    double real;
    const struct literal *items;
};

/* Parses a literal at `*text`, and moves past it and any spaces. Fails with ERROR_USAGE. */
MUST_CHECK bool literal_parse(const char **text, struct arena *arena, struct literal *literal);

/* Parses up to the character `closer`. Items with commas make a tuple without parentheses. */
MUST_CHECK bool literal_parse_list(const char **text, char closer, struct arena *arena,
                                   struct literal *literal);

/* Compares as == would, for the built-in types and their subclasses. */
MUST_CHECK bool literal_equals(struct python *python, const struct literal *literal,
                               address_t address, bool *equal);
