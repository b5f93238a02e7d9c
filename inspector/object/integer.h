/* Reads Python's integers, of any size. */
#pragma once

#include "object/object.h"

struct digits {
    address_t address; /* of the least significant digit */
    uint64_t count;
    bool negative;
};

/* Locates the digits of an object of KIND_INTEGER, or of Python 3's bool. */
MUST_CHECK bool integer_digits(struct python *python, address_t integer, struct digits *digits);

/* Returns the number of bits in a digit. */
unsigned integer_digit_bits(const struct python *python);

/* Appends the integer in decimal. */
MUST_CHECK bool integer_append(struct python *python, const struct digits *digits,
                               struct text *out);

/* Reads an int or a bool. Fails with ERROR_UNSUPPORTED for another type or too large a value. */
MUST_CHECK bool integer_read(struct python *python, address_t integer, int64_t *value);

/* Checks that GMP has memory to convert a number of `size` bytes, as it aborts without it. */
MUST_CHECK bool integer_check_room(size_t size);
