/* The line that an instruction belongs to. This reads no target, and takes any bytes. */
#pragma once

#include "base/basics.h"

enum line_format {
    LINES_UNSIGNED_STEPS, /* co_lnotab in Python 2 */
    LINES_SIGNED_STEPS,   /* co_lnotab from 3.6 */
    LINES_RANGES,         /* co_linetable in 3.10 */
    LINES_LOCATIONS,      /* co_linetable from 3.11 */
};

struct line_table {
    enum line_format format;
    const uint8_t *bytes;
    size_t size;
    int first_line;
};

enum {
    NO_LINE = -1
};

/* `offset` is in bytes, and negative before the first instruction. The compiler gives some
 * instructions NO_LINE; so does a table that is damaged. */
int line_table_find(const struct line_table *table, int64_t offset);
