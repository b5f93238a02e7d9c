#include "object/text/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Python/pystrtod.c: outside these powers of ten, repr() writes an exponent. */
enum {
    SMALLEST_PLAIN_EXPONENT = -4,
    LARGEST_PLAIN_EXPONENT = 15,
};

/* The number digits * 10^exponent. It is written with no point, so the locale has no effect. */
struct decimal {
    uint64_t digits;
    int exponent;
};

static double decimal_value(struct decimal decimal)
{
    char number[48];
    snprintf(number, sizeof number, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return strtod(number, NULL);
}

static struct decimal round_to_digits(double magnitude, int count)
{
    char number[48];
    snprintf(number, sizeof number, "%.*e", count - 1, magnitude);
    struct decimal decimal = {0};
    const char *next = number;
    for (; *next != 'e'; next++) {
        if (*next >= '0' && *next <= '9')
            decimal.digits = 10 * decimal.digits + (uint64_t)(*next - '0');
    }
    decimal.exponent = (int)strtol(next + 1, NULL, 10) - (count - 1);
    return decimal;
}

static struct decimal shortest_decimal(double magnitude)
{
    /* Up to DBL_DIG digits survive a normal double, so a shorter answer shows as zeros there. */
    for (int count = isnormal(magnitude) ? DBL_DIG : 1; count < DBL_DECIMAL_DIG; count++) {
        struct decimal nearest = round_to_digits(magnitude, count);
        double value = decimal_value(nearest);
        if (value == magnitude)
            return nearest;
        /* Above a power of two the doubles lie twice as far apart, so the next one up may do. */
        nearest.digits++;
        if (value < magnitude && decimal_value(nearest) == magnitude)
            return nearest;
    }
    return round_to_digits(magnitude, DBL_DECIMAL_DIG);
}

static void append_magnitude(struct text *out, double magnitude, bool needs_point)
{
    static const char zeros[] = "000000000000000";
    struct decimal decimal = shortest_decimal(magnitude);
    for (; decimal.digits && decimal.digits % 10 == 0; decimal.exponent++)
        decimal.digits /= 10;

    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, decimal.digits);
    int leading = decimal.exponent + count - 1; /* the first digit's power of ten */
    if (leading < SMALLEST_PLAIN_EXPONENT || leading > LARGEST_PLAIN_EXPONENT)
        text_printf(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, leading);
    else if (leading < 0)
        text_printf(out, "0.%.*s%s", -leading - 1, zeros, digits);
    else if (decimal.exponent < 0)
        text_printf(out, "%.*s.%s", leading + 1, digits, digits + leading + 1);
    else
        text_printf(out, "%s%.*s%s", digits, decimal.exponent, zeros, needs_point ? ".0" : "");
}

void real_append(struct text *out, double value, enum real_style style)
{
    if (signbit(value) && !isnan(value))
        text_append_char(out, '-');
    else if (style == REAL_WITH_SIGN)
        text_append_char(out, '+');

    if (isfinite(value))
        append_magnitude(out, fabs(value), style == REAL_WITH_POINT);
    else
        text_append(out, isnan(value) ? "nan" : "inf");
}
