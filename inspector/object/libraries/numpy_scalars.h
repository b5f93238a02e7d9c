/* Formats numpy's numbers, for its scalars and for the items of its arrays. */
#pragma once

#include "base/text.h"
#include "target/target.h"

/* Appends a little-endian number of this dtype.kind. Returns false, with no error, if it cannot. */
bool numpy_append_number(struct text *out, uint64_t kind, const uint8_t *bytes, uint64_t size);

enum {
    LONG_DOUBLE_BYTES = 16
};

/* Appends a long double. Its format differs by machine, so only that of this one is decoded. */
void numpy_append_long_double(struct text *out, const struct target *target, const uint8_t *bytes);
