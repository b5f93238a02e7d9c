/* Breaks a line that is too long for a terminal. */
#pragma once

#include "base/text.h"

/*
 * Appends the line, with no newline; a width of 0 breaks nothing. The line is UTF-8, and may hold
 * colour sequences. Breaks are at blanks, preferably at several, and never between quotes, so a
 * path or a string can be copied whole. Continuation lines are indented under the line's text.
 */
void wrap_line(struct text *out, const char *line, size_t length, size_t width);
