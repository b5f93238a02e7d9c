/* Reads the characters of str, bytes, bytearray and Python 2's unicode. */
#pragma once

#include "object/object.h"

struct characters {
    address_t data;
    uint64_t length; /* in units of `width` bytes */
    uint32_t width;
    bool is_binary; /* bytes, and not code points */
};

/* Locates an object's characters. Fails with ERROR_CORRUPT for a type that has none. */
MUST_CHECK bool string_characters(struct python *python, struct object object,
                                  struct characters *characters);

/* Returns the code point at `*index` of `length` units, and moves the index past it. */
uint32_t string_next(const struct python *python, const uint8_t *units, uint32_t width,
                     uint64_t length, uint64_t *index);

/* Appends the content: text as UTF-8, bytes as they are. */
MUST_CHECK bool string_append(struct python *python, address_t string, struct text *out);
MUST_CHECK bool string_append_characters(struct python *python, const struct characters *characters,
                                         struct text *out);
MUST_CHECK bool string_append_field(struct python *python, address_t base, struct field field,
                                    struct text *out);

/* Compares a string with UTF-8 text. An object of another type is unequal, and is no failure. */
MUST_CHECK bool string_equals(struct python *python, address_t string, const char *utf8,
                              size_t length, bool *equal);
