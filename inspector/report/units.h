/* Numbers as people read them, the same in every locale. */
#pragma once

#include "base/basics.h"

/* Returned by value, so that the caller needs no buffer. */
struct figure {
    char text[32];
};

/* "1048576" */
struct figure units_plain(int64_t number);

/* "512 B", "1.4 MiB" */
struct figure units_bytes(int64_t bytes);

/* "1,048,576" */
struct figure units_count(int64_t count);

/* "250 ms", "4.5 s", "12 min 5 s", "3 h 20 min" */
struct figure units_duration(uint64_t microseconds);

/* "12.5%" */
struct figure units_share(uint64_t part, uint64_t whole);
