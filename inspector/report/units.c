#include "report/units.h"

#include <stdio.h>

static uint64_t append_sign(struct text *out, int64_t number)
{
    if (number >= 0)
        return (uint64_t)number;
    text_append_char(out, '-');
    return -(uint64_t)number;
}

void units_append_bytes(struct text *out, int64_t bytes)
{
    uint64_t size = append_sign(out, bytes);
    if (size < 1024) {
        text_printf(out, "%" PRIu64 " B", size);
        return;
    }
    const char *prefix = "KMGTPE";
    double scaled = (double)size / 1024;
    for (; scaled >= 1023.95; prefix++)
        scaled /= 1024;
    /* Not %.1f, which takes its decimal point from the host's locale. */
    unsigned tenths = (unsigned)(scaled * 20 + 1) / 2;
    text_printf(out, "%u.%u %ciB", tenths / 10, tenths % 10, *prefix);
}

void units_append_count(struct text *out, int64_t count)
{
    uint64_t magnitude = append_sign(out, count);
    uint64_t group = 1;
    while (magnitude / group >= 1000)
        group *= 1000;
    text_printf(out, "%" PRIu64, magnitude / group);
    while (group /= 1000)
        text_printf(out, ",%03" PRIu64, magnitude / group % 1000);
}

static struct figure figure_of(void (*append)(struct text *, int64_t), int64_t number)
{
    struct figure figure;
    SCOPED_TEXT(text);
    append(&text, number);
    snprintf(figure.text, sizeof figure.text, "%s", text_string(&text));
    return figure;
}

struct figure units_bytes(int64_t bytes)
{
    return figure_of(units_append_bytes, bytes);
}

struct figure units_count(int64_t count)
{
    return figure_of(units_append_count, count);
}

struct figure units_share(uint64_t part, uint64_t whole)
{
    struct figure figure;
    unsigned tenths =
        part >= whole ? 1000 * !!part : (unsigned)(2000 * (double)part / (double)whole + 1) / 2;
    snprintf(figure.text, sizeof figure.text, "%u.%u%%", tenths / 10, tenths % 10);
    return figure;
}
