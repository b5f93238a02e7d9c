#include "object/integer.h"

#include <gmp.h>

enum {
    GMP_SCRATCH_PER_BYTE = 16, /* a wide margin for mpz_get_str() */
};

bool integer_digits(struct python *python, address_t integer, struct digits *digits)
{
    const struct layout *layout = python->layout;
    bool has_tag = layout->integer.tag.present;
    uint64_t word = 0;
    if (!read_field(python, integer, has_tag ? layout->integer.tag : layout->var_object.size,
                    &word))
        return false;

    digits->address = integer + layout->integer.digits.offset;
    if (has_tag) {
        digits->negative = (word & INTEGER_TAG_SIGN_MASK) == INTEGER_TAG_NEGATIVE;
        digits->count = word >> INTEGER_TAG_COUNT_SHIFT;
    } else {
        digits->negative = (int64_t)word < 0;
        digits->count = digits->negative ? -word : word;
    }
    return check_count(integer, digits->count);
}

unsigned integer_digit_bits(const struct python *python)
{
    return python->layout->integer.digits.size / 2 * INTEGER_BITS_PER_TWO_BYTES;
}

/* Joins digits into one number. Returns false if it takes more than 64 bits. */
static bool join_digits(const struct python *python, const uint8_t *bytes, uint64_t count,
                        uint64_t *magnitude)
{
    uint32_t size = python->layout->integer.digits.size;
    unsigned bits = integer_digit_bits(python);
    for (*magnitude = 0; count--;) {
        if (*magnitude >> (64 - bits))
            return false;
        *magnitude = *magnitude << bits | load_unsigned(bytes + count * size, size);
    }
    return true;
}

bool integer_check_room(size_t size)
{
    void *volatile scratch = malloc(GMP_SCRATCH_PER_BYTE * (size + WORD));
    bool has_room = scratch;
    free(scratch);
    return has_room || fail_no_memory();
}

static bool append_large(const struct python *python, const uint8_t *bytes, uint64_t count,
                         struct text *out)
{
    size_t size = python->layout->integer.digits.size;
    CLEANUP(free_pointer) char *decimal = malloc(3 * count * size + 2);
    if (!(decimal || fail_no_memory()) || !integer_check_room(count * size))
        return false;

    mpz_t number;
    mpz_init(number);
    mpz_import(number, count, -1, size, -1, 8 * size - integer_digit_bits(python), bytes);
    text_append(out, mpz_get_str(decimal, 10, number));
    mpz_clear(number);
    return true;
}

/* Most of the time for a list of ints would otherwise go to printf(). */
static void append_small(uint64_t magnitude, struct text *out)
{
    char digits[sizeof "18446744073709551615"];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    text_append_bytes(out, digits + start, sizeof digits - start);
}

bool integer_append(struct python *python, const struct digits *digits, struct text *out)
{
    const uint8_t *bytes =
        read_bytes(python, digits->address, digits->count * python->layout->integer.digits.size);
    if (!bytes)
        return false;
    if (digits->negative)
        text_append_char(out, '-');
    uint64_t magnitude = 0;
    if (!join_digits(python, bytes, digits->count, &magnitude))
        return append_large(python, bytes, digits->count, out);
    append_small(magnitude, out);
    return true;
}

bool integer_read(struct python *python, address_t integer, int64_t *value)
{
    const struct layout *layout = python->layout;
    struct object object;
    if (!object_open(python, integer, &object))
        return false;
    enum kind_id kind = object.type->kind_id;
    if (kind == KIND_BOOL)
        kind = python->features.python2 ? KIND_MACHINE_INT : KIND_INTEGER;
    if (kind == KIND_MACHINE_INT)
        return read_field(python, integer, layout->machine_int.value, (uint64_t *)value);
    if (kind != KIND_INTEGER)
        return fail_at(ERROR_UNSUPPORTED, integer, "the object at " ADDRESS " is not an int",
                       integer);

    struct digits digits;
    if (!integer_digits(python, integer, &digits))
        return false;
    uint64_t count = min_u64(digits.count, 64);
    const uint8_t *bytes = read_bytes(python, digits.address, count * layout->integer.digits.size);
    uint64_t magnitude = 0;
    if (!bytes)
        return false;
    if (count < digits.count || !join_digits(python, bytes, count, &magnitude) ||
        magnitude > (uint64_t)INT64_MAX + digits.negative)
        return fail_at(ERROR_UNSUPPORTED, integer, "the int at " ADDRESS " is too large", integer);
    *value = (int64_t)(digits.negative ? -magnitude : magnitude);
    return true;
}
