#include "object/text/quote.h"

#include "base/escape.h"

#include <unistr.h>

/* Each Python has its own version of Unicode, so no library can say what it prints. */
static const struct {
    uint32_t first; /* the range lasts until the next one's first */
    uint8_t since;  /* the minor version of Python 3 from which it is printable; 0 for none */
} printable_ranges[] = {
#include "object/text/printable.inc"
};

static bool is_printable(const struct python *python, uint32_t code_point)
{
    size_t low = 0;
    size_t high = COUNT_OF(printable_ranges);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (printable_ranges[middle].first <= code_point)
            low = middle;
        else
            high = middle;
    }
    uint8_t since = printable_ranges[low].since;
    return since && python->version >= PYTHON_VERSION(3, since);
}

char quote_choose(const uint8_t *units, uint64_t length, uint32_t width)
{
    bool has_single = false;
    for (uint64_t i = 0; i < length; i++) {
        uint64_t unit = load_unsigned(units + i * width, width);
        if (unit == '"')
            return '\'';
        has_single |= unit == '\'';
    }
    return has_single ? '"' : '\'';
}

void quote_character(const struct python *python, uint32_t code_point, bool is_binary,
                     uint32_t quote, struct text *out)
{
    if (code_point == quote || code_point == '\\')
        text_append_char(out, '\\');
    if (code_point >= ' ' && code_point < 0x7f)
        text_append_char(out, (char)code_point);
    else if (!is_binary && is_printable(python, code_point))
        text_append_code_point(out, code_point);
    else
        escape_code_point(out, code_point);
}

void quote_utf8(const struct python *python, const char *bytes, size_t length, struct text *out)
{
    const uint8_t *units = (const uint8_t *)bytes;
    char quote = quote_choose(units, length, 1);
    text_append_char(out, quote);
    for (size_t i = 0; i < length;) {
        ucs4_t code_point = 0;
        int size = python->features.python2 ? 0 : u8_mbtoucr(&code_point, units + i, length - i);
        quote_character(python, size > 0 ? code_point : units[i], size <= 0, quote, out);
        i += size > 0 ? (size_t)size : 1;
    }
    text_append_char(out, quote);
}
