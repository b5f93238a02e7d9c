/* Fits a table's columns to the width, and has libsmartcols draw them. */
#include "base/error.h"
#include "report/style.h"
#include "report/table_state.h"
#include "report/wrap.h"

#include <errno.h>
#include <libsmartcols.h>
#include <locale.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

#define GAP "  "
#define CUT_MARK "…"
#define PATH_MARK "@" /* drawn in the place of a path that is wider than its column */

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
        const struct cell *cell = cell_at(table, row, index);
        size_t indent = indent_of(table, row, index);
        if (indent + cell->length > widest)
            widest = max_u64(widest, indent + width_of(cell_bytes(table, cell), cell->length));
    }
    if (!widest && column->flags & COLUMN_OPTIONAL)
        return;
    if (!state->full_width)
        table->heading_is_current = false;
    state->full_width = max_u64(widest, max_u64(strlen(heading_of(column)), 1));
}

/* A name at the start of a row is never cut. One that is too wide gets a line above its row. */
static bool has_names(const struct table *table, size_t column)
{
    return !column && table->column_count > 1 && !table->columns[column].flags;
}

static bool is_too_wide(const struct table *table, size_t row, size_t column)
{
    const struct cell *cell = cell_at(table, row, column);
    size_t room = table->states[column].width;
    return cell->length > room && width_of(cell_bytes(table, cell), cell->length) > room;
}

static bool stands_above(const struct table *table, size_t row, size_t column)
{
    return has_names(table, column) && is_too_wide(table, row, column);
}

/* The column whose path runs on to the end of this row's line; else the count of columns. */
static size_t overflowing_column(const struct table *table, size_t row)
{
    size_t column = 0;
    while (column < table->column_count &&
           !(table->columns[column].flags & COLUMN_PASTED && is_too_wide(table, row, column)))
        column++;
    return column;
}

static bool has_second_line(const struct table *table, size_t row)
{
    for (size_t i = overflowing_column(table, row) + 1; i < table->column_count; i++)
        if (cell_at(table, row, i)->length)
            return true;
    return false;
}

struct caps {
    size_t cell;
    size_t name;
    bool has_spare;
};

/* Gives the width of the whole. */
static size_t cap_columns(struct table *table, struct caps caps)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        struct column_state *state = &table->states[i];
        size_t cap = column->flags & COLUMN_FOREMOST ? 2 * caps.cell : caps.cell;
        state->width = column->flags & COLUMN_SPARE && !caps.has_spare ? 0 : state->full_width;
        if (column->flags & COLUMN_SHRINKS)
            state->width = min_u64(state->width, max_u64(cap, strlen(heading_of(column))));
        else if (has_names(table, i))
            state->width = min_u64(state->width, max_u64(min_u64(cap, MAX_CELL_BYTES), caps.name));
        if (state->width)
            total += state->width + (total ? strlen(GAP) : 0);
    }
    return total;
}

/* libsmartcols could narrow columns itself, but it leaves no sign of where it cut. */
static void fit_columns(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        measure_column(table, i);
    struct caps caps = {table->width ? table->width : SIZE_MAX / 2, NARROWEST_NAME, true};
    while (cap_columns(table, caps) > table->width && table->width && caps.name > NARROWEST_CUT) {
        if (caps.cell > NARROWEST_CUT)
            caps.cell--;
        else if (caps.has_spare)
            caps = (struct caps){table->width, NARROWEST_NAME, false};
        else
            caps.name--;
    }
}

static void append_cut(struct text *out, const char *bytes, size_t length, size_t room)
{
    if (length <= room || width_of(bytes, length) <= room) {
        text_append_bytes(out, bytes, length);
        return;
    }
    size_t kept = 0;
    for (size_t used = 1;;) {
        size_t size = (size_t)u8_mblen((const uint8_t *)bytes + kept, length - kept);
        used += width_of(bytes + kept, size);
        if (used > room)
            break;
        kept += size;
    }
    text_append_bytes(out, bytes, kept);
    text_append(out, CUT_MARK);
}

static bool add_column(struct libscols_table *drawing, const struct column *column, size_t width)
{
    bool is_right = column->flags & COLUMN_RIGHT;
    int flags = (is_right ? SCOLS_FL_RIGHT : 0) | (column->flags & COLUMN_TREE ? SCOLS_FL_TREE : 0);
    /* A heading that is not shown is still a least width, which a width hint is not. */
    SCOPED_TEXT(heading);
    int least_width = scols_table_is_noheadings(drawing) ? (int)min_u64(width, INT16_MAX) : 0;
    text_printf(&heading, "%*s", least_width, heading_of(column));
    struct libscols_column *added =
        scols_table_new_column(drawing, text_string(&heading), 0, flags);
    return added && !heading.failed &&
           !scols_column_set_color(added, style_sequence(column->style)) &&
           !scols_cell_set_color(scols_column_get_header(added), style_sequence(STYLE_HEADING));
}

/* The cells of a row that one line shows. */
struct column_range {
    size_t start;
    size_t end;
};

static bool add_line(struct libscols_table *drawing, struct table *table, size_t index,
                     struct column_range range, struct text *shown)
{
    struct row *row = &table->rows.items[index];
    bool is_root = row->parent == TABLE_NO_ROW;
    row->line = scols_table_new_line(drawing, is_root ? NULL : table->rows.items[row->parent].line);
    if (!row->line)
        return false;
    for (size_t column = 0, place = 0; column < range.end; column++) {
        const struct cell *cell = cell_at(table, index, column);
        size_t width = table->states[column].width;
        size_t indent = indent_of(table, index, column);
        if (!width)
            continue;
        text_truncate(shown, 0);
        if (column < range.start || stands_above(table, index, column))
            text_printf(shown, "%*s", (int)width, "");
        else if (column == overflowing_column(table, index))
            text_append(shown, PATH_MARK);
        else
            append_cut(shown, cell_bytes(table, cell), cell->length,
                       max_u64(width - min_u64(width, indent), min_u64(width, NARROWEST_CUT)));
        if (shown->length && scols_line_set_data(row->line, place, text_string(shown)))
            return false;
        place++;
    }
    return !shown->failed;
}

static bool add_row(struct libscols_table *drawing, struct table *table, size_t index,
                    struct text *shown)
{
    size_t count = table->column_count;
    size_t end = min_u64(overflowing_column(table, index) + 1, count);
    return add_line(drawing, table, index, (struct column_range){0, end}, shown) &&
           (!has_second_line(table, index) ||
            add_line(drawing, table, index, (struct column_range){end, count}, shown));
}

static bool shows_heading(const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->states[i].width && *heading_of(&table->columns[i]))
            return !table->heading_is_current;
    return false;
}

static bool fill_drawing(struct libscols_table *drawing, struct table *table)
{
    scols_table_set_termforce(drawing, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_minout(drawing, true);
    scols_table_enable_colors(drawing, table->color);
    scols_table_enable_noheadings(drawing, !shows_heading(table));
    bool filled = !scols_table_set_column_separator(drawing, GAP);
    for (size_t i = 0; filled && i < table->column_count; i++)
        if (table->states[i].width)
            filled = add_column(drawing, &table->columns[i], table->states[i].width);
    SCOPED_TEXT(shown);
    for (size_t i = 0; filled && i < table->rows.count; i++)
        filled = add_row(drawing, table, i, &shown);
    return filled;
}

/* libsmartcols measures by the thread's locale, and our text is UTF-8 whatever the user's is. */
static bool render(struct table *table, char **rendered)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8 && errno == ENOMEM)
        return fail_no_memory();
    locale_t outer = uselocale(utf8);
    struct libscols_table *drawing = scols_new_table();
    /* On a system without that locale it must escape other than ASCII, or it would never return. */
    bool drawn = drawing && !scols_table_enable_noencoding(drawing, utf8 != NULL) &&
                 fill_drawing(drawing, table) && !scols_print_table_to_string(drawing, rendered) &&
                 *rendered;
    scols_unref_table(drawing);
    uselocale(outer);
    if (utf8)
        freelocale(utf8);
    return drawn || fail_no_memory();
}

/* Without the blanks at its end, coloured or not. Gives the start of the next line. */
static const char *copy_line(const struct table *table, struct text *out, const char *line)
{
    const char *end = strchrnul(line, '\n');
    const char *text_end = line;
    for (const char *next = line; next < end; next++) {
        if (*next == '\033')
            next += strcspn(next, "m\n");
        else if (*next != ' ')
            text_end = next + 1;
    }
    wrap_line(out, line, (size_t)(text_end - line), table->width);
    if (memchr(text_end, '\033', (size_t)(end - text_end)))
        text_append(out, STYLE_RESET);
    text_append_char(out, '\n');
    return *end ? end + 1 : end;
}

static void append_name(const struct table *table, struct text *out, size_t row)
{
    const struct cell *cell = cell_at(table, row, 0);
    const char *color = table->color ? style_sequence(table->columns[0].style) : NULL;
    text_append(out, color ? color : "");
    text_append_bytes(out, cell_bytes(table, cell), cell->length);
    text_append(out, color ? STYLE_RESET "\n" : "\n");
}

/* Gives the start of the next row's lines. */
static const char *copy_row(const struct table *table, struct text *out, size_t row,
                            const char *line)
{
    if (stands_above(table, row, 0))
        append_name(table, out, row);
    size_t column = overflowing_column(table, row);
    const char *mark = memrchr(line, *PATH_MARK, strcspn(line, "\n"));
    if (column < table->column_count && mark) {
        const struct cell *path = cell_at(table, row, column);
        text_append_bytes(out, line, (size_t)(mark - line));
        text_append_bytes(out, cell_bytes(table, path), path->length);
        line = mark + 1;
    }
    line = copy_line(table, out, line);
    return has_second_line(table, row) ? copy_line(table, out, line) : line;
}

bool table_draw(struct table *table, struct text *out)
{
    if (!text_check(&table->contents) || !text_check(&table->notes))
        return false;
    const char *notes = text_string(&table->notes);
    size_t notes_copied = 0;
    if (table->rows.count) {
        CLEANUP(free_pointer) char *rendered = NULL;
        fit_columns(table);
        if (!render(table, &rendered))
            return false;
        const char *line = shows_heading(table) ? copy_line(table, out, rendered) : rendered;
        vector_for_each (row, &table->rows) {
            text_append_bytes(out, notes + notes_copied, row->notes_before - notes_copied);
            notes_copied = row->notes_before;
            line = copy_row(table, out, (size_t)(row - table->rows.items), line);
        }
        table->heading_is_current = true;
    }
    text_append(out, notes + notes_copied);
    table->rows.count = table->cells.count = 0;
    text_truncate(&table->contents, 0);
    text_truncate(&table->notes, 0);
    return true;
}
