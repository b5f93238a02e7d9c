/* Serializes a catalog in a binary form that loads quickly. The format may change with any release.
 */
#pragma once

#include "base/text.h"
#include "layout/catalog.h"

/* Appends to `packed`. */
MUST_CHECK bool catalog_pack(const struct catalog *catalog, struct text *packed);

/* Validates the bytes, and keeps no pointer to them. */
struct catalog *catalog_unpack(const void *bytes, size_t size);
