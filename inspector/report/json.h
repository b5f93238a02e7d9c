/* Escapes strings for JSON. */
#pragma once

#include "base/text.h"

/* Appends a quoted string in printable ASCII. Bytes that are not UTF-8 get Python's escapes. */
void json_append_quoted(struct text *out, const char *bytes, size_t length);

/* Appends an escaped piece of a longer string, without quotes. */
void json_append_escaped(struct text *out, const char *bytes, size_t length);
