/* Makes bytes from the target safe to show, with Python's backslash escapes. */
#pragma once

#include "base/text.h"

enum escape_level {
    ESCAPE_INVALID,  /* only what is not UTF-8: stray bytes and lone surrogates */
    ESCAPE_CONTROLS, /* also what a terminal would act on: controls, line breaks, text direction */
    ESCAPE_CONTROLS_BUT_LINES, /* the same, but newline and tab pass */
};

void escape_bytes(struct text *out, const char *bytes, size_t length, enum escape_level level);

/* Appends the escape that repr() uses for an unprintable character: \n, \x1b or \u200e. */
void escape_code_point(struct text *out, uint32_t code_point);
