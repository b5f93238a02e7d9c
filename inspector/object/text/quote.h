/* Quotes and escapes strings as repr() does. */
#pragma once

#include "object/read.h"

/* Returns the quote that repr() picks for these characters. */
char quote_choose(const uint8_t *units, uint64_t length, uint32_t width);

/* Appends one character of a string between `quote`s, escaped if this Python would escape it. */
void quote_character(const struct python *python, uint32_t code_point, bool is_binary,
                     uint32_t quote, struct text *out);

/* Appends the repr() of the native str that these bytes would become. */
void quote_utf8(const struct python *python, const char *bytes, size_t length, struct text *out);
