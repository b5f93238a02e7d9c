/* Fits a table's columns to the terminal's width, and draws its rows as text. */
#include "report/style.h"
#include "report/table.h"
#include "report/table_state.h"
#include "report/wrap.h"

#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

#define GAP "  "
#define CUT_MARK "…"

enum {
    BRANCH_WIDTH = 2,
    NARROWEST_CUT = 12, /* a line that wraps is of more use than a cell cut shorter than this */
    NARROWEST_NAME = 20,
};

static size_t width_of(const char *bytes, size_t length)
{
    return (size_t)u8_width((const uint8_t *)bytes, length, "UTF-8");
}

static size_t indent_of(const struct table *table, size_t row, size_t column)
{
    bool has_branches = table->columns[column].flags & COLUMN_TREE;
    return has_branches ? table->rows.items[row].depth * BRANCH_WIDTH : 0;
}

static const char *heading_of(const struct column *column)
{
    return column->heading ? column->heading : "";
}

static void measure_column(struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];
    struct column_state *state = &table->states[index];
    size_t widest = state->full_width;
    for (size_t row = 0; row < table->rows.count; row++) {
        struct cell *cell = cell_at(table, row, index);
        cell->width = width_of(cell_bytes(table, cell), cell->length);
        widest = max_u64(widest, indent_of(table, row, index) + cell->width);
    }
    if (!widest && column->flags & COLUMN_OPTIONAL)
        return;
    if (!state->full_width)
        table->heading_is_current = false;
    state->full_width = max_u64(widest, max_u64(strlen(heading_of(column)), 1));
}

/* Names at the start of rows are never cut. A name that is too wide gets a line above its row. */
static bool has_names(const struct table *table, size_t column)
{
    return !column && table->column_count > 1 && !table->columns[column].flags;
}

struct width_limits {
    size_t cell;
    size_t name;
    bool shows_spare;
};

/* Sets each column's width, and returns the width of the table. */
static size_t limit_columns(struct table *table, struct width_limits limits)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        struct column_state *state = &table->states[i];
        size_t limit = column->flags & COLUMN_FOREMOST ? 2 * limits.cell : limits.cell;
        if (has_names(table, i))
            limit = max_u64(min_u64(limit, MAX_CELL_BYTES), limits.name);
        else if (!(column->flags & COLUMN_SHRINKS))
            limit = SIZE_MAX;
        state->width = min_u64(state->full_width, max_u64(limit, strlen(heading_of(column))));
        if (column->flags & COLUMN_SPARE && !limits.shows_spare)
            state->width = 0;
        if (state->width)
            total += state->width + (total ? strlen(GAP) : 0);
    }
    return total;
}

/* The width that a cell is cut to. The cell of a deep row in a tree may exceed its column. */
static size_t room_of(const struct table *table, size_t row, size_t column)
{
    size_t width = table->states[column].width;
    size_t indent = min_u64(width, indent_of(table, row, column));
    return max_u64(width - indent, min_u64(width, NARROWEST_CUT));
}

static void fit_columns(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        measure_column(table, i);
    struct width_limits limits = {table->width ? table->width : SIZE_MAX / 2, NARROWEST_NAME, true};
    while (limit_columns(table, limits) > table->width && table->width &&
           limits.name > NARROWEST_CUT) {
        if (limits.cell > NARROWEST_CUT)
            limits.cell--;
        else if (limits.shows_spare)
            limits = (struct width_limits){table->width, NARROWEST_NAME, false};
        else
            limits.name--;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        struct column_state *state = &table->states[i];
        state->padded_width = state->width;
        for (size_t row = 0; table->is_tree && row < table->rows.count; row++) {
            size_t shown = min_u64(cell_at(table, row, i)->width, room_of(table, row, i));
            state->padded_width = max_u64(state->padded_width, indent_of(table, row, i) + shown);
        }
    }
}

/* Text as it is drawn in one column of one line. */
struct field {
    const char *bytes;
    size_t length;
    size_t width; /* with the branches and the mark of a cut */
    size_t branches_row;
    bool is_cut;
};

static struct field text_field(const char *bytes, size_t length, size_t width)
{
    return (struct field){bytes, length, width, TABLE_NO_ROW, false};
}

static struct field cell_field(const struct table *table, size_t row, size_t column, size_t room)
{
    const struct cell *cell = cell_at(table, row, column);
    struct field field = text_field(cell_bytes(table, cell), cell->length, cell->width);
    field.is_cut = cell->width > room;
    if (field.is_cut) {
        field.length = 0;
        for (field.width = 1;;) {
            const char *next = field.bytes + field.length;
            size_t size = (size_t)u8_mblen((const uint8_t *)next, cell->length - field.length);
            if (field.width + width_of(next, size) > room)
                break;
            field.width += width_of(next, size);
            field.length += size;
        }
    }
    if (indent_of(table, row, column))
        field.branches_row = row;
    field.width += indent_of(table, row, column);
    return field;
}

static void append_branches(const struct table *table, struct text *line, size_t row, bool is_own)
{
    size_t parent = row == TABLE_NO_ROW ? TABLE_NO_ROW : table->rows.items[row].parent;
    if (parent == TABLE_NO_ROW)
        return;
    append_branches(table, line, parent, false);
    if (table->rows.items[parent].last_child == row)
        text_append(line, is_own ? "└─" : "  ");
    else
        text_append(line, is_own ? "├─" : "│ ");
}

static void append_blanks(struct text *line, size_t count)
{
    while (count--)
        text_append_char(line, ' ');
}

/* Also notes where the line's visible text ends, so that no blanks are written after that. */
static void append_field(struct table *table, size_t column, struct field field, enum style style)
{
    struct text *line = &table->line;
    const char *color = table->color ? style_sequence(style) : NULL;
    size_t width = table->states[column].padded_width;
    size_t padding = width - min_u64(width, field.width);
    bool is_right = table->columns[column].flags & COLUMN_RIGHT;
    if (line->length)
        text_append(line, GAP);
    text_append(line, color ? color : "");
    append_branches(table, line, field.branches_row, true);
    append_blanks(line, is_right ? padding : 0);
    text_append_bytes(line, field.bytes, field.length);
    text_append(line, field.is_cut ? CUT_MARK : "");
    if (field.length || field.width)
        table->visible_length = line->length;
    append_blanks(line, is_right ? 0 : padding);
    text_append(line, color ? STYLE_RESET : "");
}

/* A width of 0 does not wrap the line. */
static void end_line(struct table *table, struct text *out, size_t width)
{
    const char *line = text_string(&table->line);
    size_t length = table->visible_length;
    while (length && line[length - 1] == ' ')
        length--;
    wrap_line(out, line, length, width);
    bool is_in_color = memchr(line + length, '\033', table->line.length - length);
    text_append(out, is_in_color ? STYLE_RESET "\n" : "\n");
    text_truncate(&table->line, 0);
    table->visible_length = 0;
}

static void draw_heading(struct table *table, struct text *out)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const char *heading = heading_of(&table->columns[i]);
        size_t length = strlen(heading);
        if (table->states[i].width)
            append_field(table, i, text_field(heading, length, length), STYLE_HEADING);
    }
    if (table->visible_length)
        end_line(table, out, table->width);
    text_truncate(&table->line, 0);
    table->heading_is_current = true;
}

/* A name or a path that is too wide is drawn whole, and the later cells get the next line. */
static void draw_row(struct table *table, struct text *out, size_t row)
{
    bool has_ended_line = false;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        size_t room = room_of(table, row, i);
        if (!room)
            continue;
        bool overflows = cell_at(table, row, i)->width > room &&
                         (has_names(table, i) || column->flags & COLUMN_PASTED);
        append_field(table, i, cell_field(table, row, i, overflows ? SIZE_MAX : room),
                     column->style);
        if (!overflows)
            continue;
        end_line(table, out, 0);
        has_ended_line = true;
        for (size_t blank = 0; blank <= i; blank++)
            if (table->states[blank].width)
                append_field(table, blank, text_field("", 0, 0), table->columns[blank].style);
    }
    if (table->visible_length || !has_ended_line)
        end_line(table, out, table->width);
    text_truncate(&table->line, 0);
}

bool table_draw(struct table *table, struct text *out)
{
    if (!text_check(&table->contents) || !text_check(&table->notes))
        return false;
    const char *notes = text_string(&table->notes);
    size_t notes_copied = 0;
    if (table->rows.count)
        fit_columns(table);
    if (table->rows.count && !table->heading_is_current)
        draw_heading(table, out);
    vector_for_each (row, &table->rows) {
        text_append_bytes(out, notes + notes_copied, row->notes_before - notes_copied);
        notes_copied = row->notes_before;
        draw_row(table, out, (size_t)(row - table->rows.items));
    }
    text_append(out, notes + notes_copied);
    table->rows.count = table->cells.count = 0;
    text_truncate(&table->contents, 0);
    text_truncate(&table->notes, 0);
    return text_check(&table->line);
}
