#include "report/units.h"

#include <stdio.h>

static uint64_t magnitude_of(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* Long lists have millions of these, and snprintf() would be much of their cost. */
struct figure units_plain(int64_t number)
{
    struct figure figure = {"-"};
    uint64_t magnitude = magnitude_of(number);
    char *digit = figure.text + (number < 0) + 1;
    for (uint64_t rest = magnitude; rest >= 10; rest /= 10)
        digit++;
    do
        *--digit = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    return figure;
}

struct figure units_bytes(int64_t bytes)
{
    struct figure figure;
    if (magnitude_of(bytes) < 1024) {
        snprintf(figure.text, sizeof figure.text, "%" PRId64 " B", bytes);
        return figure;
    }
    const char *prefix = "KMGTPE";
    double scaled = (double)magnitude_of(bytes) / 1024;
    for (; scaled >= 1023.95; prefix++)
        scaled /= 1024;
    /* Not %.1f, which takes its decimal point from the host's locale. */
    unsigned tenths = (unsigned)(scaled * 20 + 1) / 2;
    snprintf(figure.text, sizeof figure.text, "%s%u.%u %ciB", bytes < 0 ? "-" : "", tenths / 10,
             tenths % 10, *prefix);
    return figure;
}

struct figure units_count(int64_t count)
{
    struct figure figure;
    uint64_t magnitude = magnitude_of(count);
    int64_t group = 1;
    while (magnitude / group >= 1000)
        group *= 1000;
    char *end = figure.text + sprintf(figure.text, "%" PRId64, count / group);
    while (group /= 1000)
        end += sprintf(end, ",%03" PRIu64, magnitude / group % 1000);
    return figure;
}

struct figure units_duration(uint64_t microseconds)
{
    struct figure figure;
    unsigned seconds = (unsigned)min_u64(microseconds / 1000000, UINT32_MAX);
    unsigned milliseconds = (unsigned)(microseconds / 1000 % 1000);
    if (!seconds)
        snprintf(figure.text, sizeof figure.text, "%u ms", milliseconds);
    else if (seconds < 60)
        snprintf(figure.text, sizeof figure.text, "%u.%u s", seconds, milliseconds / 100);
    else if (seconds < 3600)
        snprintf(figure.text, sizeof figure.text, "%u min %u s", seconds / 60, seconds % 60);
    else
        snprintf(figure.text, sizeof figure.text, "%u h %u min", seconds / 3600, seconds / 60 % 60);
    return figure;
}

struct figure units_share(uint64_t part, uint64_t whole)
{
    struct figure figure;
    unsigned tenths =
        part >= whole ? 1000 * !!part : (unsigned)(2000 * (double)part / (double)whole + 1) / 2;
    snprintf(figure.text, sizeof figure.text, "%u.%u%%", tenths / 10, tenths % 10);
    return figure;
}
