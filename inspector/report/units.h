/* Numbers as people read them, the same in every locale. */
#pragma once

#include "base/text.h"

/* "512 B", "1.4 MiB" */
void units_append_bytes(struct text *out, int64_t bytes);

/* "1,048,576" */
void units_append_count(struct text *out, int64_t count);

/* The same as values, for a format's arguments. */
struct figure {
    char text[32];
};

struct figure units_bytes(int64_t bytes);
struct figure units_count(int64_t count);

/* "12.5%" */
struct figure units_share(uint64_t part, uint64_t whole);
