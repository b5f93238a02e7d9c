/* Escapes invalid UTF-8 and control characters in text from the target. */
#include "base/escape.h"

#include <unictype.h>
#include <unistr.h>

void escape_code_point(struct text *out, uint32_t code_point)
{
    if (code_point == '\n')
        text_append(out, "\\n");
    else if (code_point == '\r')
        text_append(out, "\\r");
    else if (code_point == '\t')
        text_append(out, "\\t");
    else if (code_point <= 0xff)
        text_printf(out, "\\x%02" PRIx32, code_point);
    else if (code_point <= 0xffff)
        text_printf(out, "\\u%04" PRIx32, code_point);
    else
        text_printf(out, "\\U%08" PRIx32, code_point);
}

static bool passes(ucs4_t code_point, enum escape_level level)
{
    if (level == ESCAPE_INVALID)
        return true;
    if (code_point == '\n' || code_point == '\t')
        return level == ESCAPE_CONTROLS_BUT_LINES;
    /* Not uc_is_print(): the target may know characters that are newer than our library. */
    return !uc_is_cntrl(code_point) && !uc_is_property_bidi_control(code_point);
}

static bool starts_with_surrogate(const uint8_t *bytes, size_t length)
{
    return length >= 3 && bytes[0] == 0xed && (bytes[1] & 0xe0) == 0xa0 &&
           (bytes[2] & 0xc0) == 0x80;
}

/* Appends the first character, and returns its length in bytes. */
static size_t escape_character(struct text *out, const uint8_t *bytes, size_t length,
                               enum escape_level level)
{
    if (starts_with_surrogate(bytes, length)) {
        escape_code_point(out, 0xd000U | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU));
        return 3;
    }
    ucs4_t code_point = 0;
    int size = u8_mbtoucr(&code_point, bytes, length);
    if (size < 0) {
        escape_code_point(out, bytes[0]);
        return 1;
    }
    if (passes(code_point, level))
        text_append_bytes(out, bytes, (size_t)size);
    else
        escape_code_point(out, code_point);
    return (size_t)size;
}

void escape_bytes(struct text *out, const char *bytes, size_t length, enum escape_level level)
{
    const uint8_t *next = (const uint8_t *)bytes;
    const uint8_t *end = next + length;
    while (next < end) {
        const uint8_t *plain = next;
        while (next < end && *next >= ' ' && *next < 0x7f)
            next++;
        text_append_bytes(out, plain, (size_t)(next - plain));
        if (next < end)
            next += escape_character(out, next, (size_t)(end - next), level);
    }
}
