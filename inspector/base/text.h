/*
 * A growable string, which may contain NUL. A zeroed text is empty. Appending does not report a
 * failed allocation. The text stops growing, and text_check() reports the failure at the end.
 */
#pragma once

#include "base/arena.h"

#include <stdarg.h>

struct text {
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed;
};

/* Declares an empty text that is freed at the end of its scope. */
#define SCOPED_TEXT(name) CLEANUP(text_free) struct text name = {0}

void text_append_bytes(struct text *text, const void *bytes, size_t length);
void text_append(struct text *text, const char *string);
void text_append_char(struct text *text, char character);

/* Appends UTF-8. A lone surrogate, which a Python string may hold, is encoded in three bytes. */
void text_append_code_point(struct text *text, uint32_t code_point);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_truncate(struct text *text, size_t length);

/* Cuts a longer text between two characters, and ends it with "…". */
void text_shorten(struct text *text, size_t length);

/* Never NULL, and valid until the text changes. */
const char *text_string(const struct text *text);
bool text_equals(const struct text *text, const char *string);

/* False, with the error set, if an append ran out of memory. */
bool text_check(const struct text *text);

/* Copies the text into the arena. Returns NULL if this or an earlier allocation failed. */
char *text_keep(const struct text *text, struct arena *arena);
void text_free(struct text *text);
