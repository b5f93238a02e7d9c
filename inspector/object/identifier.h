/* Tests on the names of attributes, variables and types. */
#pragma once

#include "base/basics.h"

#include <string.h>

/* Returns the length of the identifier at the start of the text, which may be 0. */
static inline size_t identifier_length(const char *text)
{
    size_t length = 0;
    for (unsigned char c; (c = (unsigned char)text[length]); length++) {
        bool is_letter = c == '_' || c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
        if (!is_letter && !(length && c >= '0' && c <= '9'))
            break;
    }
    return length;
}

static inline bool is_dunder(const char *name, size_t length)
{
    return length > 4 && memcmp(name, "__", 2) == 0 && memcmp(name + length - 2, "__", 2) == 0;
}

/* Whether the name is among the first `count` names. A NULL ends them early. */
static inline bool is_listed_name(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && names[i]; i++) {
        if (names[i][0] == name[0] && strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}
