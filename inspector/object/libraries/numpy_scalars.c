/* Describes numpy's scalars. numpy/arrayscalars.h puts the C value right after the PyObject. */
#include "object/libraries/numpy_scalars.h"

#include "object/libraries/numpy_times.h"
#include "object/text/printer.h"
#include "object/text/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* IEEE 754's binary16, in the terms of <float.h>. */
enum {
    HALF_MANT_DIG = 11,
    HALF_MIN_EXP = -13,
    HALF_SPECIAL = 31, /* the exponent field of an infinity or a NaN */
};

static double load_half(const uint8_t *bytes)
{
    uint64_t bits = load_unsigned(bytes, 2);
    int exponent = (int)(bits >> 10 & HALF_SPECIAL);
    double fraction = (double)(bits & 0x3ff);
    double magnitude = exponent == HALF_SPECIAL ? (fraction != 0 ? NAN : INFINITY)
                       : exponent               ? ldexp(fraction + 0x400, exponent - 25)
                                                : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Returns the shortest decimal that reads back as `value` at this width: 0.1, not 0.100000001. */
static double shorten(double value, int mantissa_bits, int smallest_exponent)
{
    for (int digits = 0; isnormal(value) && digits < FLT_DECIMAL_DIG; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*e", digits, value);
        double decimal = strtod(text, NULL);
        int exponent = 0;
        frexp(decimal, &exponent);
        int scale = mantissa_bits - (exponent < smallest_exponent ? smallest_exponent : exponent);
        /* Adding 2**52 rounds as rint() does, for which every start would have to load libm. */
        double shift = decimal < 0 ? -0x1p52 : 0x1p52;
        if (ldexp(ldexp(decimal, scale) + shift - shift, -scale) == value)
            return decimal;
    }
    return value;
}

static double load_float(const uint8_t *bytes, uint32_t size)
{
    if (size == 2)
        return shorten(load_half(bytes), HALF_MANT_DIG, HALF_MIN_EXP);
    double value = load_real(bytes, size);
    return size == sizeof(float) ? shorten(value, FLT_MANT_DIG, FLT_MIN_EXP) : value;
}

bool numpy_append_number(struct text *out, uint64_t kind, const uint8_t *bytes, uint64_t size)
{
    uint64_t part = kind == 'c' ? size / 2 : size;
    struct field field = {.size = (uint32_t)part, .is_signed = true};
    if (part != 1 && part != 2 && part != 4 && part != 8)
        return false;
    if (kind == 'b') {
        text_append(out, *bytes ? "True" : "False");
    } else if (kind == 'i') {
        text_printf(out, "%" PRId64, (int64_t)load_field(bytes, field));
    } else if (kind == 'u') {
        text_printf(out, "%" PRIu64, load_unsigned(bytes, field.size));
    } else if (kind == 'f' && part > 1) {
        real_append(out, load_float(bytes, field.size), REAL_WITH_POINT);
    } else if (kind == 'c' && part > 1) {
        real_append(out, load_float(bytes, field.size), REAL_BARE);
        real_append(out, load_float(bytes + part, field.size), REAL_WITH_SIGN);
        text_append_char(out, 'j');
    } else {
        return false;
    }
    return true;
}

void numpy_append_long_double(struct text *out, const struct target *target, const uint8_t *bytes)
{
    bool has_x87_format = strcmp(target_describe(target)->architecture, "x86-64") == 0;
    long double value = 0;
    char text[64] = "<long double>";
    memcpy(&value, bytes, min_u64(sizeof value, LONG_DOUBLE_BYTES));
    for (int digits = LDBL_DIG;
         has_x87_format == (LDBL_MANT_DIG == 64) && digits <= LDBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, value);
        if (strtold(text, NULL) == value)
            break;
    }
    text_append(out, text);
}

/* The first letter of the type's name gives the dtype.kind, and the name ends in the bit count. */
static bool print_scalar(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct text *out = printer->out;
    const char *name = type_short_name(object.type->kind_type);
    const char *bits = strpbrk(name, "123456789");
    uint32_t size = bits ? (uint32_t)strtoul(bits, NULL, 10) / 8 : *name == 'b' ? 1 : WORD;
    const uint8_t *bytes =
        read_bytes(python, object.address + python->layout->object.shape.size, size);
    if (!bytes)
        return false;
    text_printf(out, "%s(", type_name(python, object.type));
    numpy_append_number(out, *name == 'l' ? 'i' : (uint8_t)*name, bytes, size);
    return print_text(printer, ")");
}

const struct kind numpy_scalar_kind = {
    .names = {"numpy.bool", "numpy.bool_", "numpy.int8", "numpy.int16", "numpy.int32",
              "numpy.int64", "numpy.longlong", "numpy.uint8", "numpy.uint16", "numpy.uint32",
              "numpy.uint64", "numpy.ulonglong", "numpy.float16", "numpy.float32", "numpy.float64",
              "numpy.complex64", "numpy.complex128"},
    .shape = KIND_SHAPE(object),
    .print = print_scalar,
    .prints_subclasses = true,
};

static bool print_long_double(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const uint8_t *bytes =
        read_bytes(python, object.address + python->layout->object.shape.size, LONG_DOUBLE_BYTES);
    if (!bytes)
        return false;
    text_printf(printer->out, "%s(", type_name(python, object.type));
    numpy_append_long_double(printer->out, python->target, bytes);
    return print_text(printer, ")");
}

const struct kind numpy_long_double_kind = {
    .names = {"numpy.longdouble", "numpy.float128"},
    .shape = KIND_SHAPE(object),
    .print = print_long_double,
    .prints_subclasses = true,
};

/* The value of a time is followed by its unit. */
static bool print_time(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    address_t start = object.address + python->layout->object.shape.size;
    bool is_date = *type_short_name(object.type->kind_type) == 'd';
    uint64_t value = 0;
    struct time_unit unit;
    if (!read_word(python, start, &value) || !time_unit_read(python, start + WORD, &unit))
        return false;
    text_printf(printer->out, "%s(", type_name(python, object.type));
    numpy_append_time(printer->out, is_date ? 'M' : 'm', (int64_t)value, unit);
    time_unit_append(printer->out, unit, ", '", "'");
    return print_text(printer, ")");
}

const struct kind numpy_time_kind = {
    .names = {"numpy.datetime64", "numpy.timedelta64"},
    .shape = KIND_SHAPE(object),
    .print = print_time,
    .prints_subclasses = true,
};
