/* Numbers as people read them, the same in every locale. */
#pragma once

#include "base/basics.h"

/* A value, so that it can stand among a format's arguments. */
struct figure {
    char text[32];
};

/* "512 B", "1.4 MiB" */
struct figure units_bytes(int64_t bytes);

/* "1,048,576" */
struct figure units_count(int64_t count);

/* "12.5%" */
struct figure units_share(uint64_t part, uint64_t whole);
