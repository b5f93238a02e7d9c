/* Prints a uuid.UUID. */
#include "object/integer.h"
#include "object/known/known_class.h"
#include "object/text/printer.h"

enum {
    UUID_BYTES = 16,
    UUID_BITS = 8 * UUID_BYTES,
};

/* Reads a number of 128 bits, with its most significant byte first. */
static bool read_number(struct python *python, struct object number, uint8_t bytes[UUID_BYTES])
{
    unsigned digit_bits = integer_digit_bits(python);
    uint32_t digit_size = (digit_bits + 7) / 8;
    struct digits digits;
    int64_t small = 0;
    if (number.type->kind_id == KIND_MACHINE_INT && integer_read(python, number.address, &small)) {
        for (size_t i = 0; i < sizeof small; i++)
            bytes[UUID_BYTES - 1 - i] = (uint8_t)((uint64_t)small >> 8 * i);
        return known_expect(small >= 0);
    }
    if (!known_expect(number.type->kind_id == KIND_INTEGER) ||
        !integer_digits(python, number.address, &digits) ||
        !known_expect(!digits.negative && digits.count <= UUID_BITS / digit_bits + 1))
        return false;
    const uint8_t *stored = read_bytes(python, digits.address, digits.count * digit_size);
    for (uint64_t bit = 0; stored && bit < digits.count * digit_bits; bit++) {
        if (!(load_unsigned(stored + bit / digit_bits * digit_size, digit_size) >>
                  bit % digit_bits &
              1))
            continue;
        if (!known_expect(bit < UUID_BITS))
            return false;
        bytes[UUID_BYTES - 1 - bit / 8] |= (uint8_t)(1 << bit % 8);
    }
    return stored != NULL;
}

static bool print_uuid(struct printer *printer, struct object object)
{
    struct object number;
    uint8_t bytes[UUID_BYTES] = {0};
    if (!known_open_stored(printer->python, object, "int", &number) ||
        !read_number(printer->python, number, bytes))
        return false;
    text_printf(printer->out, "%s('", type_short_name(object.type));
    for (size_t i = 0; i < UUID_BYTES; i++)
        text_printf(printer->out, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes[i]);
    return print_text(printer, "')");
}

const struct known_class uuid_class = {.names = {"uuid.UUID"}, .print = print_uuid};
