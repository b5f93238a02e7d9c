/* A value becomes a member in JSON, and in text a cell if a column names it. */
#include "base/utf8.h"
#include "report/json.h"
#include "report/state.h"
#include "report/units.h"

#include <stdio.h>
#include <string.h>

/* Where a value goes: into the cell, or into JSON if there is no table. */
struct place {
    struct table *table;
    struct cell_position cell;
};

static bool find_cell(struct report *report, const char *key, struct place *place)
{
    const struct scope *scope = report_scope(report);
    place->table = report->scopes.items[scope->table_scope].table;
    if (!report_is_open(report) || !place->table || !scope->row_scope)
        return false;
    const struct scope *row = &report->scopes.items[scope->row_scope];
    place->cell.row = row->row;
    return table_find_column(place->table, text_string(&report->path) + row->path_start, key,
                             &place->cell.column);
}

/* False if nothing shows the value, so that it need not be formatted. Empties the scratch text. */
static bool begin_value(struct report *report, const char *key, struct place *place)
{
    text_truncate(&report->scratch, 0);
    if (!report->options.json)
        return find_cell(report, key, place);
    if (!report_is_open(report))
        return false;
    place->table = NULL;
    report_begin_member(report, key);
    return true;
}

void report_begin_string(struct report *report, const char *key)
{
    struct place place;
    if (report->options.json && begin_value(report, key, &place))
        text_append_char(&report->pending, '"');
}

bool report_append_string(struct report *report, const char *bytes, size_t length)
{
    for (size_t done = 0, piece = 0; done < length && report_is_open(report); done += piece) {
        piece = utf8_piece_length(bytes + done, length - done);
        if (report->options.json)
            json_append_escaped(&report->pending, bytes + done, piece);
        else
            report_extend_line(report, bytes + done, piece);
        report_drain(report);
    }
    return report_is_open(report);
}

void report_end_string(struct report *report)
{
    if (report->options.json)
        text_append_char(&report->pending, '"');
}

static void end_string(struct report *report, const struct place *place, const char *bytes,
                       size_t length)
{
    if (place->table) {
        table_add_value(place->table, place->cell, bytes, length);
        return;
    }
    text_append_char(&report->pending, '"');
    report_append_string(report, bytes, length);
    report_end_string(report);
}

void report_null(struct report *report, const char *key)
{
    struct place place;
    if (report->options.json && begin_value(report, key, &place))
        text_append(&report->pending, "null");
}

void report_string(struct report *report, const char *key, const char *string)
{
    struct place place;
    if (!string)
        report_null(report, key);
    else if (begin_value(report, key, &place))
        end_string(report, &place, string, strlen(string));
}

void report_text(struct report *report, const char *key, const struct text *text)
{
    struct place place;
    if (!text)
        report_null(report, key);
    else if (report_require(report, text_check(text)) && begin_value(report, key, &place))
        end_string(report, &place, text_string(text), text->length);
}

void report_format(struct report *report, const char *key, const char *format, ...)
{
    struct place place;
    if (!begin_value(report, key, &place))
        return;
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&report->scratch, format, arguments);
    va_end(arguments);
    end_string(report, &place, text_string(&report->scratch), report->scratch.length);
}

void report_address(struct report *report, const char *key, address_t address)
{
    if (address)
        report_format(report, key, ADDRESS, address);
    else
        report_null(report, key);
}

static struct figure plain_figure(int64_t number)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%" PRId64, number);
    return figure;
}

static void report_number(struct report *report, const char *key, int64_t number,
                          struct figure (*for_people)(int64_t))
{
    struct place place;
    if (!begin_value(report, key, &place))
        return;
    if (place.table) {
        struct figure figure = for_people(number);
        end_string(report, &place, figure.text, strlen(figure.text));
    } else {
        text_append(&report->pending, plain_figure(number).text);
    }
}

void report_integer(struct report *report, const char *key, int64_t integer)
{
    report_number(report, key, integer, plain_figure);
}

void report_bytes(struct report *report, const char *key, int64_t bytes)
{
    report_number(report, key, bytes, units_bytes);
}

void report_count(struct report *report, const char *key, int64_t count)
{
    report_number(report, key, count, units_count);
}

void report_boolean(struct report *report, const char *key, bool boolean)
{
    struct place place;
    if (!begin_value(report, key, &place))
        return;
    if (!place.table)
        text_append(&report->pending, boolean ? "true" : "false");
    else if (boolean)
        end_string(report, &place, "yes", strlen("yes"));
}

bool report_long_cell(struct report *report, const char *key, struct long_cell cell)
{
    struct place place;
    if (!find_cell(report, key, &place) || !table_shows_long_cell(place.table, place.cell.column))
        return false;
    report->scopes.items[report_scope(report)->row_scope].long_cell = cell;
    return true;
}

void report_cell(struct report *report, const char *key, const char *format, ...)
{
    struct place place;
    if (!find_cell(report, key, &place))
        return;
    text_truncate(&report->scratch, 0);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&report->scratch, format, arguments);
    va_end(arguments);
    table_override(place.table, place.cell, text_string(&report->scratch), report->scratch.length);
}
