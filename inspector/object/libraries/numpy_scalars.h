/* Formats numpy's numbers, for its scalars and for the items of its arrays. */
#pragma once

#include "base/text.h"

/* Appends a little-endian number of this dtype.kind. Returns false, with no error, if it cannot. */
bool numpy_append_number(struct text *out, uint64_t kind, const uint8_t *bytes, uint64_t size);
