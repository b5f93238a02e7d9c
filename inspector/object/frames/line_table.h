/* Decodes the table that maps instructions to lines. It accepts any bytes, and reads no target. */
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

/* Instructions that come from one place in the source. */
struct instruction_run {
    int64_t start; /* in bytes */
    int64_t end;
    int line;
    int end_line; /* this and the columns only where `end_column` is positive */
    int column;   /* in bytes of UTF-8 */
    int end_column;
};

/* Set `table` and zero the rest. */
struct line_cursor {
    const struct line_table *table;
    size_t position;
    int64_t offset;
    int64_t advance; /* from the first line */
};

/* Decodes the next run. Returns false after the last. */
bool line_table_next(struct line_cursor *cursor, struct instruction_run *run);

/* Returns the line at `offset`, which is in bytes and is negative before the first instruction. The
 * result is NO_LINE for an instruction without a line, and where the table is damaged. */
int line_table_find(const struct line_table *table, int64_t offset);
