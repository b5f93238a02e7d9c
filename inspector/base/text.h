/*
 * A growing string, which may hold NUL. A zeroed one is empty. Appending reports no failure:
 * after one, the text stops growing, and text_check() says so once the whole has been built.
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

/* As UTF-8. A lone surrogate, which a Python string may hold, gets its three bytes all the same. */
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

/* A checked copy in the arena, or NULL. */
char *text_keep(const struct text *text, struct arena *arena);
void text_free(struct text *text);
