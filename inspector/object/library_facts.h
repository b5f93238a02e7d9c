/* Facts of the standard library's types that DWARF does not record. */
#pragma once

#include "object/facts.h"

/* Objects/odictobject.c: before this, repr() gives a list of pairs. */
#define ORDERED_DICT_BRACES_SINCE PYTHON_VERSION(3, 12)

/* Lib/collections.py of Python 2: each link is the list [previous, next, key]. */
#define PYTHON2_ORDERED_DICT_ROOT "_OrderedDict__root"
enum {
    PYTHON2_LINK_NEXT = 1,
    PYTHON2_LINK_KEY = 2,
};

/* Modules/_datetimemodule.c: before this, a timedelta's repr() has no keywords. */
#define TIMEDELTA_KEYWORDS_SINCE PYTHON_VERSION(3, 7)

/* Include/datetime.h: year (2 bytes, big-endian), month, day; hour to second, microsecond (3). */
enum {
    DATE_BYTES = 4
};

/* Modules/_decimal/libmpdec/mpdecimal.h; for the exponent, _mpd_to_string() in io.c there. */
enum {
    DECIMAL_NEGATIVE = 1,
    DECIMAL_INFINITE = 2,
    DECIMAL_QUIET_NAN = 4,
    DECIMAL_SIGNALLING_NAN = 8,
    DECIMAL_WORD_DIGITS = 19,
    DECIMAL_SMALLEST_PLAIN_EXPONENT = -6, /* of its first digit */
};

/* Objects/genericaliasobject.c and Lib/typing.py: how a hint shows its arguments. */
#define PARAMETER_LISTS_SINCE PYTHON_VERSION(3, 12)
#define NONE_TYPE_AS_NONE_SINCE PYTHON_VERSION(3, 14)

/* Include/cpython/memoryobject.h. */
enum {
    MEMORYVIEW_RELEASED = 1
};

/* Include/internal/pycore_lock.h: also true of the `locked` flag that came before the mutex. */
enum {
    LOCK_HELD = 1
};
