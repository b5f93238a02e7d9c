/* The characters of str, bytes and their like. */
#pragma once

#include "object/object.h"

struct characters {
    address_t data;
    uint64_t length; /* in units of `width` bytes */
    uint32_t width;
    bool is_binary; /* bytes, and not code points */
};

/* For a str, bytes or bytearray, and Python 2's unicode. Any other type is ERROR_CORRUPT. */
MUST_CHECK bool string_characters(struct python *python, struct object object,
                                  struct characters *characters);

/* The code point at `*index` of `length` units, and moves the index past it. */
uint32_t string_next(const struct python *python, const uint8_t *units, uint32_t width,
                     uint64_t length, uint64_t *index);

/* Appends the content: text as UTF-8, bytes as they are. */
MUST_CHECK bool string_append(struct python *python, address_t string, struct text *out);
MUST_CHECK bool string_append_field(struct python *python, address_t base, struct field field,
                                    struct text *out);

/* An object that is no string is unequal, and no failure. */
MUST_CHECK bool string_equals(struct python *python, address_t string, const char *utf8,
                              size_t length, bool *equal);
