/* Describes the Decimal of the _decimal module. */
#include "object/library_facts.h"
#include "object/text/printer.h"

struct decimal {
    uint64_t flags;
    int64_t exponent; /* of its last digit */
    uint64_t digit_count;
    address_t words; /* the least significant first */
    uint64_t word_count;
    uint64_t allocated;
};

static bool fail_damaged(struct object object)
{
    return fail_at(ERROR_CORRUPT, object.address,
                   "the digits of the Decimal at " ADDRESS " do not add up", object.address);
}

static bool read_decimal(struct python *python, struct object object, struct decimal *decimal)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->decimal.shape, &view))
        return false;
    *decimal = (struct decimal){
        .flags = view_get(view, layout->decimal.flags),
        .exponent = view_signed(view, layout->decimal.exponent),
        .digit_count = view_get(view, layout->decimal.digit_count),
        .words = view_get(view, layout->decimal.words),
        .word_count = view_get(view, layout->decimal.word_count),
        .allocated = view_get(view, layout->decimal.allocated),
    };
    return check_count(object.address, decimal->allocated);
}

static bool decimal_blocks(struct python *python, struct object object,
                           struct block_visitor *visitor)
{
    struct decimal decimal;
    return read_decimal(python, object, &decimal) &&
           (!decimal.words ||
            decimal.words == object.address + python->layout->decimal.own_words.offset ||
            visitor->visit(visitor, decimal.words, decimal.allocated * WORD));
}

/* Reads the digits. Checking their number also verifies a layout that came from another build. */
static bool read_digits(struct python *python, struct object object, const struct decimal *decimal,
                        struct text *digits)
{
    uint64_t count = decimal->word_count;
    if (count != (decimal->digit_count + DECIMAL_WORD_DIGITS - 1) / DECIMAL_WORD_DIGITS)
        return fail_damaged(object);
    const uint8_t *words = read_bytes(python, decimal->words, count * WORD);
    for (uint64_t i = count; words && i--;)
        text_printf(digits, "%0*" PRIu64, digits->length ? DECIMAL_WORD_DIGITS : 1,
                    load_word(words + i * WORD));
    return words && text_check(digits) &&
           (digits->length == decimal->digit_count || fail_damaged(object));
}

static bool append_finite(struct text *out, const struct text *digits, int64_t exponent)
{
    const char *all = text_string(digits);
    int64_t leading = 0; /* the first digit's power of ten */
    if (!digits->length || __builtin_add_overflow(exponent, digits->length - 1, &leading))
        return false;
    if (exponent > 0 || leading < DECIMAL_SMALLEST_PLAIN_EXPONENT)
        text_printf(out, "%c%s%sE%+" PRId64, all[0], all[1] ? "." : "", all + 1, leading);
    else if (leading < 0)
        text_printf(out, "0.%.*s%s", (int)(-leading - 1), "00000", all);
    else
        text_printf(out, "%.*s%s%s", (int)leading + 1, all, exponent ? "." : "", all + leading + 1);
    return true;
}

static bool print_decimal(struct printer *printer, struct object object)
{
    struct text *out = printer->out;
    struct decimal decimal;
    SCOPED_TEXT(digits);
    if (!read_decimal(printer->python, object, &decimal))
        return false;
    /* A Decimal that is cut short would lose its exponent, so a long one is left out. */
    if (decimal.digit_count > max_u64(printer_room(printer), REPR_BRIEF.bytes)) {
        text_printf(out, "<Decimal of %" PRIu64 " digits", decimal.digit_count);
        printer_cut(printer);
        text_append_char(out, '>');
        return check_count(object.address, decimal.digit_count);
    }
    if (!read_digits(printer->python, object, &decimal, &digits))
        return false;

    text_append(out, decimal.flags & DECIMAL_NEGATIVE ? "Decimal('-" : "Decimal('");
    if (decimal.flags & DECIMAL_INFINITE)
        text_append(out, "Infinity");
    else if (decimal.flags & (DECIMAL_QUIET_NAN | DECIMAL_SIGNALLING_NAN))
        text_printf(out, "%sNaN%s", decimal.flags & DECIMAL_QUIET_NAN ? "" : "s",
                    text_string(&digits));
    else if (!append_finite(out, &digits, decimal.exponent))
        return fail_damaged(object);
    return print_text(printer, "')");
}

const struct kind decimal_kind = {
    .names = {"decimal.Decimal"},
    .shape = KIND_SHAPE(decimal),
    .blocks = decimal_blocks,
    .print = print_decimal,
};
