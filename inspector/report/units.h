/* Numbers as people read them, the same in every locale. */
#pragma once

#include "base/text.h"

/* "512 B", "1.4 MiB" */
void units_append_bytes(struct text *out, int64_t bytes);

/* "1,048,576" */
void units_append_count(struct text *out, int64_t count);
