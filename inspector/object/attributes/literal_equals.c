/* Compares a parsed literal with an object in the target, as == would. */
#include "object/attributes/literal.h"
#include "object/integer.h"
#include "object/string.h"

#include <math.h>

static bool is_whole(double real)
{
    return isfinite(real) && (fabs(real) >= 0x1p53 || real == (double)(int64_t)real);
}

/* Appends an int or a bool in decimal, and nothing for any other value. */
static bool append_whole_number(struct python *python, struct object object, size_t longest,
                                struct text *out)
{
    enum kind_id kind = object.type->kind_id;
    if (kind == KIND_BOOL || kind == KIND_MACHINE_INT) {
        int64_t value = 0;
        if (!integer_read(python, object.address, &value))
            return false;
        text_printf(out, "%" PRId64, value);
    } else if (kind == KIND_INTEGER) {
        struct digits digits;
        return integer_digits(python, object.address, &digits) &&
               (digits.count > longest || integer_append(python, &digits, out));
    }
    return true;
}

static bool number_equals(struct python *python, const struct literal *literal,
                          struct object object, bool *equal)
{
    SCOPED_TEXT(wanted);
    SCOPED_TEXT(found);
    if (literal->kind == LITERAL_INTEGER)
        text_append(&wanted, literal->text);
    else if (is_whole(literal->real))
        text_printf(&wanted, "%.0f", literal->real + 0.0); /* the sum turns -0.0 into 0 */

    if (object.type->kind_id == KIND_REAL) {
        const uint8_t *bytes =
            read_bytes(python, object.address + python->layout->real.value.offset, sizeof(double));
        if (!bytes)
            return false;
        double real = load_real(bytes, sizeof(double));
        *equal = literal->kind == LITERAL_REAL && real == literal->real;
        if (is_whole(real))
            text_printf(&found, "%.0f", real + 0.0);
    } else if (!append_whole_number(python, object, wanted.length, &found)) {
        return false;
    }
    *equal = *equal || (found.length && text_equals(&found, text_string(&wanted)));
    return text_check(&wanted) && text_check(&found);
}

static bool bytes_equal(struct python *python, const struct literal *literal, struct object object,
                        bool *equal)
{
    struct characters characters;
    if (!has_characters(object) || object.type->kind_id == KIND_STR)
        return true;
    if (!string_characters(python, object, &characters))
        return false;
    if (characters.length != literal->length)
        return true;
    const uint8_t *bytes = read_bytes(python, characters.data, characters.length);
    *equal = bytes && memcmp(bytes, literal->text, literal->length) == 0;
    return bytes != NULL;
}

/* Python 2 writes the bytes of a str as '\xe9', which we have read as a character. */
static bool latin1_equals(struct python *python, const struct literal *literal,
                          struct object object, bool *equal)
{
    SCOPED_TEXT(widened);
    struct characters characters;
    if (!string_characters(python, object, &characters))
        return false;
    if (characters.length >= literal->length)
        return true;
    const uint8_t *bytes = read_bytes(python, characters.data, characters.length);
    if (!bytes)
        return false;
    for (uint64_t i = 0; i < characters.length; i++)
        text_append_code_point(&widened, bytes[i]);
    *equal = widened.length == literal->length &&
             memcmp(text_string(&widened), literal->text, literal->length) == 0;
    return text_check(&widened);
}

static bool tuple_equals(struct python *python, const struct literal *literal, struct object object,
                         bool *equal)
{
    uint64_t length = 0;
    if (object.type->kind_id != KIND_TUPLE)
        return true;
    if (!object.type->kind->length(python, object, &length))
        return false;
    *equal = length == literal->length;
    for (uint64_t i = 0; *equal && i < length; i++) {
        address_t item = 0;
        if (!read_word(python, object.address + python->layout->tuple.items.offset + i * WORD,
                       &item) ||
            !literal_equals(python, &literal->items[i], item, equal))
            return false;
    }
    return true;
}

bool literal_equals(struct python *python, const struct literal *literal, address_t address,
                    bool *equal)
{
    struct object object;
    *equal = false;
    if (!object_open(python, address, &object))
        return false;
    switch (literal->kind) {
    case LITERAL_NONE:
        *equal = address == python->none;
        return true;
    case LITERAL_INTEGER:
    case LITERAL_REAL:
        return number_equals(python, literal, object, equal);
    case LITERAL_STRING:
        return string_equals(python, address, literal->text, literal->length, equal) &&
               (*equal || object.type->kind_id != KIND_BYTE_STRING ||
                latin1_equals(python, literal, object, equal));
    case LITERAL_BYTES:
        return bytes_equal(python, literal, object, equal);
    case LITERAL_TUPLE:
        return tuple_equals(python, literal, object, equal);
    }
    return true;
}
