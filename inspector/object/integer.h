/* Python's integers, of any size. */
#pragma once

#include "object/object.h"

struct digits {
    address_t address; /* of the least significant one */
    uint64_t count;
    bool negative;
};

/* For an object of `integer_kind`, and Python 3's bool. */
MUST_CHECK bool integer_digits(struct python *python, address_t integer, struct digits *digits);

/* How many bits a digit holds. */
unsigned integer_digit_bits(const struct python *python);

/* Appends it in decimal. */
MUST_CHECK bool integer_append(struct python *python, const struct digits *digits,
                               struct text *out);

/* Any int or bool. ERROR_UNSUPPORTED for another type, and for a value that does not fit. */
MUST_CHECK bool integer_read(struct python *python, address_t integer, int64_t *value);

/* GMP aborts when memory runs out, so ask first whether it can convert a number of `size` bytes. */
MUST_CHECK bool integer_check_room(size_t size);
