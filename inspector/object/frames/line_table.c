#include "object/frames/line_table.h"

#include "object/frames/frame_facts.h"

#include <limits.h>

/* Returns the next byte, or 0 past the end. */
static uint8_t take_byte(struct line_cursor *cursor)
{
    const struct line_table *table = cursor->table;
    return cursor->position < table->size ? table->bytes[cursor->position++] : 0;
}

/* The low groups of bits come first. */
static int take_varint(struct line_cursor *cursor)
{
    uint32_t value = 0;
    uint8_t byte = VARINT_CONTINUES;
    for (unsigned shift = 0; shift < 32 && (byte & VARINT_CONTINUES); shift += VARINT_BITS) {
        byte = take_byte(cursor);
        value |= (uint32_t)(byte & (VARINT_CONTINUES - 1)) << shift;
    }
    return (int)(value & INT_MAX);
}

/* The lowest bit of the varint is the sign. */
static int take_signed_varint(struct line_cursor *cursor)
{
    int value = take_varint(cursor);
    return value & 1 ? -(value >> 1) : value >> 1;
}

static int line_after(const struct line_cursor *cursor, int more)
{
    int64_t line = cursor->table->first_line + cursor->advance + more;
    return line < 0 || line > INT_MAX ? NO_LINE : (int)line;
}

/* The table does not say where the last line's instructions end. */
static void take_step(struct line_cursor *cursor, struct instruction_run *run)
{
    bool is_last = cursor->position + 1 >= cursor->table->size;
    run->line = line_after(cursor, 0);
    run->end = is_last ? INT64_MAX : run->start + take_byte(cursor);
    uint8_t step = take_byte(cursor);
    cursor->advance += cursor->table->format == LINES_SIGNED_STEPS ? (int8_t)step : step;
}

static void take_range(struct line_cursor *cursor, struct instruction_run *run)
{
    run->end = run->start + take_byte(cursor);
    uint8_t step = take_byte(cursor);
    if ((int8_t)step == LINE_RANGE_HAS_NO_LINE)
        return;
    cursor->advance += (int8_t)step;
    run->line = line_after(cursor, 0);
}

static void take_location(struct line_cursor *cursor, struct instruction_run *run)
{
    uint8_t head = take_byte(cursor);
    int form = head >> LOCATION_FORM_SHIFT & LOCATION_FORM_MASK;
    int more_lines = 0;
    run->end = run->start + (int64_t)CODE_UNIT * ((head & LOCATION_LENGTH_MASK) + 1);
    if (form == LOCATION_FORM_NONE)
        return;
    if (form < LOCATION_FORM_SAME_LINE) {
        uint8_t both = take_byte(cursor);
        run->column = form * LOCATION_COLUMNS_PER_FORM + (both >> LOCATION_WIDTH_BITS);
        run->end_column = run->column + both % (1 << LOCATION_WIDTH_BITS);
    } else if (form < LOCATION_FORM_NO_COLUMNS) {
        cursor->advance += form - LOCATION_FORM_SAME_LINE;
        run->column = take_byte(cursor);
        run->end_column = take_byte(cursor);
    } else {
        cursor->advance += take_signed_varint(cursor);
    }
    if (form == LOCATION_FORM_LONG) {
        more_lines = take_varint(cursor);
        run->column = take_varint(cursor) - 1;
        run->end_column = take_varint(cursor) - 1;
    }
    run->line = line_after(cursor, 0);
    run->end_line = line_after(cursor, more_lines);
}

bool line_table_next(struct line_cursor *cursor, struct instruction_run *run)
{
    enum line_format format = cursor->table->format;
    bool has_steps = format == LINES_UNSIGNED_STEPS || format == LINES_SIGNED_STEPS;
    if (has_steps ? cursor->offset == INT64_MAX : cursor->position == cursor->table->size)
        return false;
    *run = (struct instruction_run){.start = cursor->offset, .line = NO_LINE};
    if (has_steps)
        take_step(cursor, run);
    else if (format == LINES_RANGES)
        take_range(cursor, run);
    else
        take_location(cursor, run);
    cursor->offset = run->end;
    return true;
}

int line_table_find(const struct line_table *table, int64_t offset)
{
    struct line_cursor cursor = {.table = table};
    if (offset < 0)
        return line_after(&cursor, 0);
    for (struct instruction_run run; line_table_next(&cursor, &run);) {
        if (offset < run.end)
            return run.line;
    }
    return NO_LINE;
}
