/*
 * A command's answer, written once and rendered as text or as JSON while it is made.
 *
 * JSON gets every value, under its key. Text gets the lines, and of a table's rows the values
 * that its columns name. Every string is escaped here, so callers pass the target's bytes as they
 * are. Writing reports no failure: after one, nothing more is written and report_is_open() is
 * false.
 */
#pragma once

#include "base/text.h"

struct report;

/* What a piece of text is; the renderer picks the colour. */
enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_NAME,
    STYLE_TYPE,
    STYLE_FAINT,
    STYLE_WARNING,
};

enum column_flags {
    COLUMN_RIGHT = 1 << 0,    /* aligned to the right */
    COLUMN_SHRINKS = 1 << 1,  /* cut, visibly, to fit a terminal; never in a pipe */
    COLUMN_TREE = 1 << 2,     /* draws the branches to rows that lie within rows */
    COLUMN_OPTIONAL = 1 << 3, /* left out when no row has a value for it */
    COLUMN_PASTED = 1 << 4,   /* is never cut: later cells go to a line under the row */
    COLUMN_FOREMOST = 1 << 5, /* shrinks to twice the width of the others */
    COLUMN_SPARE = 1 << 6,    /* left out where the others would not fit even when cut */
};

/* A table's columns end with a zeroed one. */
struct column {
    const char *heading;
    const char *key; /* within the row; "value.repr" reaches into a record */
    unsigned flags;
    enum style style;
};

bool report_is_json(const struct report *report);
bool report_is_open(const struct report *report);

/* The terminal's columns; 0 in a pipe. */
unsigned report_width(const struct report *report);

/* Values. The key is NULL within a list. A NULL string is null. */
void report_string(struct report *report, const char *key, const char *string);
void report_text(struct report *report, const char *key, const struct text *text);
void report_format(struct report *report, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
void report_integer(struct report *report, const char *key, int64_t integer);
void report_boolean(struct report *report, const char *key, bool boolean);
void report_null(struct report *report, const char *key);

/*
 * A string of any length, written while it is made: in JSON a value, and in text the next part of
 * the line. Each piece is made of whole characters. Appending is false once the report has failed.
 */
void report_begin_string(struct report *report, const char *key);
bool report_append_string(struct report *report, const char *bytes, size_t length);
void report_end_string(struct report *report);

/* Address 0 is null. */
void report_address(struct report *report, const char *key, address_t address);

/* A number in JSON; in text, as people read it: "1.4 MiB". */
void report_bytes(struct report *report, const char *key, int64_t bytes);

/* A number in JSON; in text, with its thousands set apart: "1,048,576". */
void report_count(struct report *report, const char *key, int64_t count);

/* Text only: what the column with this key shows for this row, whatever its value is or will be. */
void report_cell(struct report *report, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);

/* A cell holds about this much, because a table keeps its rows and pads each to the widest. */
enum {
    MAX_CELL_BYTES = 4096
};

/* Writes the lines for a value that is too long for its cell. False sets the error. */
struct long_cell {
    bool (*write)(void *context, address_t value);
    void *context;
    address_t value;
};

/* Text only: has that called when the row ends, so that its lines stand under the row. False, with
 * no effect, if no column has this key or if a terminal cuts that column anyway. */
bool report_long_cell(struct report *report, const char *key, struct long_cell cell);

/* Each of these is closed by report_end(). */
void report_begin_record(struct report *report, const char *key);
void report_begin_list(struct report *report, const char *key);

/* A list of rows. `columns` is NULL where the command writes the text itself, as lines. */
void report_begin_table(struct report *report, const char *key, const struct column *columns);

/*
 * A record in a table, or in a list within a row, which makes a tree. Past --limit it is false and
 * opens nothing; go on calling it, so that the table can end by saying how many rows it left out.
 */
MUST_CHECK bool report_begin_row(struct report *report);

/* The most rows that a table shows: --limit, or UINT64_MAX. */
uint64_t report_row_limit(const struct report *report);

/* Counts rows as left out without a call for each. */
void report_skip_rows(struct report *report, uint64_t count);
void report_end(struct report *report);

/*
 * Text only. A line is any number of spans, then report_line_end(); or one report_line(). Within a
 * table, it comes after the latest row.
 */
void report_span(struct report *report, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
void report_line_end(struct report *report);
void report_line(struct report *report, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Text only: a value's own bytes, for --raw. They are escaped only on their way to a terminal. */
void report_raw(struct report *report, const void *bytes, size_t length);

/* Says why part of the answer is missing: exit status 3, and "complete": false. */
void report_incomplete(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);

/* A check found something: exit status 1. */
void report_check_failed(struct report *report);
