#include "report/units.h"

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
