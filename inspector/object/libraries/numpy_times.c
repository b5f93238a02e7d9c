#include "object/libraries/numpy_times.h"

#include "object/libraries/numpy_facts.h"

#include <time.h>

enum {
    EPOCH_YEAR = 1970,
    DIGITS_PER_UNIT = 3, /* from one unit below the second to the next */
};

static const char *time_unit_name(struct time_unit unit)
{
    static const char *const names[] = DTYPE_TIME_UNITS;
    return unit.base < COUNT_OF(names) ? names[unit.base] : NULL;
}

bool time_unit_read(struct python *python, address_t address, struct time_unit *unit)
{
    uint64_t word = 0;
    bool was_read = read_word(python, address, &word);
    *unit = (struct time_unit){(uint32_t)word, (int32_t)(word >> 32)};
    return was_read;
}

void time_unit_append(struct text *out, struct time_unit unit, const char *before,
                      const char *after)
{
    const char *name = time_unit_name(unit);
    if (name && unit.multiple == 1)
        text_printf(out, "%s%s%s", before, name, after);
    else if (name)
        text_printf(out, "%s%" PRId32 "%s%s", before, unit.multiple, name, after);
}

/* Divides towards minus infinity, and leaves the remainder in `*value`. */
static int64_t take_quotient(int64_t *value, int64_t divisor)
{
    int64_t remainder = *value % divisor;
    int64_t quotient = *value / divisor - (remainder < 0);
    *value = remainder < 0 ? remainder + divisor : remainder;
    return quotient;
}

static bool append_calendar(struct text *out, int64_t value, uint32_t unit)
{
    static const int64_t seconds_in[] = {[TIME_WEEKS] = 7 * 86400,
                                         [TIME_DAYS] = 86400,
                                         [TIME_HOURS] = 3600,
                                         [TIME_MINUTES] = 60,
                                         [TIME_SECONDS] = 1};
    int digits = unit > TIME_SECONDS ? (int)(unit - TIME_SECONDS) * DIGITS_PER_UNIT : 0;
    int64_t per_second = 1;
    for (int i = 0; i < digits; i++)
        per_second *= 10;
    time_t seconds = take_quotient(&value, per_second);
    struct tm date;
    if (__builtin_mul_overflow(seconds, seconds_in[digits ? TIME_SECONDS : unit], &seconds) ||
        !gmtime_r(&seconds, &date))
        return false;
    text_printf(out, "'%04" PRId64 "-%02d-%02d", (int64_t)date.tm_year + 1900, date.tm_mon + 1,
                date.tm_mday);
    if (unit >= TIME_HOURS)
        text_printf(out, "T%02d", date.tm_hour);
    if (unit >= TIME_MINUTES)
        text_printf(out, ":%02d", date.tm_min);
    if (unit >= TIME_SECONDS)
        text_printf(out, ":%02d", date.tm_sec);
    if (digits)
        text_printf(out, ".%0*" PRId64, digits, value);
    text_append_char(out, '\'');
    return true;
}

static bool append_date(struct text *out, int64_t value, struct time_unit unit)
{
    if (!time_unit_name(unit) || __builtin_mul_overflow(value, unit.multiple, &value))
        return false;
    if (unit.base > TIME_MONTHS)
        return append_calendar(out, value, unit.base);
    int64_t year = take_quotient(&value, unit.base == TIME_MONTHS ? 12 : 1);
    if (__builtin_add_overflow(year, EPOCH_YEAR, &year))
        return false;
    text_printf(out, "'%04" PRId64, year);
    if (unit.base == TIME_MONTHS)
        text_printf(out, "-%02" PRId64, value + 1);
    text_append_char(out, '\'');
    return true;
}

void numpy_append_time(struct text *out, uint64_t kind, int64_t value, struct time_unit unit)
{
    if (value == INT64_MIN)
        text_append(out, "'NaT'");
    else if (kind != 'M' || !append_date(out, value, unit))
        text_printf(out, "%" PRId64, value);
}
