/* Describes numbers, None, Ellipsis and NotImplemented. */
#include "object/integer.h"
#include "object/text/printer.h"
#include "object/text/real.h"

#include <math.h>

static bool print_singleton(struct printer *printer, struct object object)
{
    const char *type = object.type->kind_type->c_name;
    if (strcmp(type, "NoneType") == 0)
        return print_text(printer, "None");
    return print_text(printer, strcmp(type, "ellipsis") == 0 ? "Ellipsis" : "NotImplemented");
}

const struct kind singleton_kind = {
    .names = {"NoneType", "ellipsis", "NotImplementedType"},
    .shape = KIND_SHAPE(object),
    .print = print_singleton,
};

static bool print_machine_int(struct printer *printer, struct object object)
{
    int64_t value = 0;
    return integer_read(printer->python, object.address, &value) &&
           print_format(printer, "%" PRId64, value);
}

/* Python 2's int. */
const struct kind machine_int_kind = {
    .names = {"int"},
    .shape = KIND_SHAPE(machine_int),
    .print = print_machine_int,
};

static bool integer_form(struct python *python, struct object object, struct form *form)
{
    struct digits digits;
    if (!integer_digits(python, object.address, &digits))
        return false;
    form->item_count = digits.count;
    /* In builds that have lv_tag, even 0 has a digit. */
    uint64_t stored = max_u64(digits.count, python->layout->integer.tag.present);
    form->size += stored * object.type->itemsize;
    return true;
}

static bool print_integer(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct digits digits;
    if (!integer_digits(python, object.address, &digits))
        return false;
    /* The leading digits depend on the whole number, so a long int is left out and not cut. */
    uint64_t bits = digits.count * integer_digit_bits(python);
    if (bits / 4 > max_u64(printer_room(printer), REPR_BRIEF.bytes)) {
        text_printf(printer->out, "<%sint of about %.0f digits", digits.negative ? "negative " : "",
                    (double)bits * M_LN2 / M_LN10);
        return printer_cut(printer) && print_text(printer, ">");
    }
    return integer_append(python, &digits, printer->out) &&
           (!python->features.python2 || print_text(printer, "L"));
}

const struct kind integer_kind = {
    .names = {"int", "long"},
    .shape = KIND_SHAPE(integer),
    .form = integer_form,
    .print = print_integer,
};

/* True and False are static, and as large as the struct that they are declared with. */
static bool bool_form(struct python *python, struct object object, struct form *form)
{
    const struct layout *layout = python->layout;
    struct shape shape =
        python->features.python2 ? layout->machine_int.shape : layout->integer.shape;
    (void)object;
    *form = (struct form){.size = shape.size, .item_count = 1, .declaration = shape.declaration};
    return true;
}

static bool print_bool(struct printer *printer, struct object object)
{
    int64_t value = 0;
    if (!integer_read(printer->python, object.address, &value))
        return error_last()->code == ERROR_UNSUPPORTED &&
               fail_at(ERROR_CORRUPT, object.address, "%s", error_last()->message);
    return print_text(printer, value ? "True" : "False");
}

const struct kind bool_kind = {
    .names = {"bool"},
    .shape = KIND_SHAPE(object),
    .form = bool_form,
    .print = print_bool,
};

static bool print_real(struct printer *printer, struct object object)
{
    const struct layout *layout = printer->python->layout;
    struct view view;
    if (!read_view(printer->python, object.address, layout->real.shape, &view))
        return false;
    real_append(printer->out, view_real(view, layout->real.value), REAL_WITH_POINT);
    return true;
}

const struct kind real_kind = {
    .names = {"float"},
    .shape = KIND_SHAPE(real),
    .print = print_real,
};

static bool print_complex(struct printer *printer, struct object object)
{
    const struct layout *layout = printer->python->layout;
    struct view view;
    if (!read_view(printer->python, object.address, layout->complex_number.shape, &view))
        return false;
    double real = view_real(view, layout->complex_number.real);
    double imaginary = view_real(view, layout->complex_number.imaginary);
    if (real == 0 && !signbit(real)) {
        real_append(printer->out, imaginary, REAL_BARE);
        return print_text(printer, "j");
    }
    print_text(printer, "(");
    real_append(printer->out, real, REAL_BARE);
    real_append(printer->out, imaginary, REAL_WITH_SIGN);
    return print_text(printer, "j)");
}

const struct kind complex_kind = {
    .names = {"complex"},
    .shape = KIND_SHAPE(complex_number),
    .print = print_complex,
};
