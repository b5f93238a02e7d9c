/* A catalog as a few flat arrays, which load in microseconds. Only this version can read them. */
#pragma once

#include "base/text.h"
#include "layout/catalog.h"

/* Appends to `packed`. */
MUST_CHECK bool catalog_pack(const struct catalog *catalog, struct text *packed);

/* The bytes are checked, and not kept. */
struct catalog *catalog_unpack(const void *bytes, size_t size);
