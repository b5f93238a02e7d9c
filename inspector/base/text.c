/* A growable string buffer: appending, formatting and truncation. */
#include "base/text.h"

#include "base/error.h"
#include "base/vector.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>

/* Makes room for `more` bytes and the closing NUL. */
static bool reserve(struct text *text, size_t more)
{
    if (!text->failed && more >= text->capacity - text->length)
        text->failed = more > PTRDIFF_MAX ||
                       !vector_grow(&text->bytes, &text->capacity, text->length + more + 1, 1);
    return !text->failed;
}

void text_append_bytes(struct text *text, const void *bytes, size_t length)
{
    if (!length || !reserve(text, length))
        return;
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_append(struct text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_append_char(struct text *text, char character)
{
    text_append_bytes(text, &character, 1);
}

void text_append_code_point(struct text *text, uint32_t code_point)
{
    uint8_t bytes[4];
    int length = u8_uctomb(bytes, code_point, sizeof bytes);
    if (length > 0) {
        text_append_bytes(text, bytes, (size_t)length);
    } else if (code_point <= 0xffff) {
        uint8_t surrogate[] = {0xed, 0x80 | (code_point >> 6 & 0x3f), 0x80 | (code_point & 0x3f)};
        text_append_bytes(text, surrogate, sizeof surrogate);
    } else {
        text_printf(text, "\\U%08" PRIx32, code_point);
    }
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    char start[256];
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(start, sizeof start, format, arguments);
    if (length < sizeof start) {
        text_append_bytes(text, start, length);
    } else if (reserve(text, length)) {
        vsnprintf(text->bytes + text->length, length + 1, format, again);
        text->length += length;
    }
    va_end(again);
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->bytes[length] = '\0';
    }
}

void text_shorten(struct text *text, size_t length)
{
    if (text->length <= length)
        return;
    while (length && (text->bytes[length] & 0xc0) == 0x80)
        length--;
    text_truncate(text, length);
    text_append(text, "…");
}

const char *text_string(const struct text *text)
{
    return text->length ? text->bytes : "";
}

bool text_equals(const struct text *text, const char *string)
{
    return strlen(string) == text->length && memcmp(text_string(text), string, text->length) == 0;
}

bool text_check(const struct text *text)
{
    return !text->failed || fail_no_memory();
}

char *text_keep(const struct text *text, struct arena *arena)
{
    return text_check(text) ? arena_copy(arena, text->bytes, text->length) : NULL;
}

void text_free(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}
