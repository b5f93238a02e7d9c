/* JSON's strings. */
#pragma once

#include "base/text.h"

/* In quotes, and all in printable ASCII. Bytes that are not UTF-8 read as Python escapes them. */
void json_append_quoted(struct text *out, const char *bytes, size_t length);

/* The same without the quotes, for a piece of a longer string. */
void json_append_escaped(struct text *out, const char *bytes, size_t length);
