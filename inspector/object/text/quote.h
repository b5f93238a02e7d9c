/* Strings as repr() quotes them. */
#pragma once

#include "object/string.h"

/* The quote that repr() picks for these characters. */
char quote_choose(const uint8_t *units, const struct characters *characters);

/* Appends one character of a string between `quote`s, escaped if this Python would escape it. */
void quote_character(const struct python *python, uint32_t code_point, bool is_binary,
                     uint32_t quote, struct text *out);

/* The repr() of the native str that these bytes would become. */
void quote_utf8(const struct python *python, const char *bytes, size_t length, struct text *out);
