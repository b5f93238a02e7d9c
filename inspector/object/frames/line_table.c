#include "object/frames/line_table.h"

#include "object/frames/frame_facts.h"

#include <limits.h>

static int64_t find_in_steps(const struct line_table *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        offset -= table->bytes[i];
        if (offset < 0)
            break;
        uint8_t step = table->bytes[i + 1];
        line += table->format == LINES_SIGNED_STEPS ? (int8_t)step : step;
    }
    return line;
}

static int64_t find_in_ranges(const struct line_table *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        bool has_line = (int8_t)table->bytes[i + 1] != LINE_RANGE_HAS_NO_LINE;
        if (has_line)
            line += (int8_t)table->bytes[i + 1];
        offset -= table->bytes[i];
        if (offset < 0)
            return has_line ? line : NO_LINE;
    }
    return NO_LINE;
}

/* The low groups of bits come first, and the lowest bit of all is the sign. */
static int64_t signed_varint(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size && i * VARINT_BITS < 32; i++) {
        value |= (uint32_t)(bytes[i] & (VARINT_GOES_ON - 1)) << (i * VARINT_BITS);
        if (!(bytes[i] & VARINT_GOES_ON))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

static int64_t find_in_locations(const struct line_table *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i < table->size; i++) {
        uint8_t head = table->bytes[i];
        if (!(head & LOCATION_STARTS))
            continue;
        int form = head >> LOCATION_FORM_SHIFT & LOCATION_FORM_MASK;
        if (form == LOCATION_FORM_NO_COLUMNS || form == LOCATION_FORM_LONG)
            line += signed_varint(table->bytes + i + 1, table->size - i - 1);
        else if (form > LOCATION_FORM_SAME_LINE && form < LOCATION_FORM_NO_COLUMNS)
            line += form - LOCATION_FORM_SAME_LINE;
        offset -= (int64_t)CODE_UNIT * ((head & LOCATION_LENGTH_MASK) + 1);
        if (offset < 0)
            return form == LOCATION_FORM_NONE ? NO_LINE : line;
        if (line < INT_MIN || line > INT_MAX)
            break;
    }
    return NO_LINE;
}

int line_table_find(const struct line_table *table, int64_t offset)
{
    int64_t line = offset < 0                         ? table->first_line
                   : table->format == LINES_LOCATIONS ? find_in_locations(table, offset)
                   : table->format == LINES_RANGES    ? find_in_ranges(table, offset)
                                                      : find_in_steps(table, offset);
    return line < 0 || line > INT_MAX ? NO_LINE : (int)line;
}
