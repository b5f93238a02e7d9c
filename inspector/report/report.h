/*
 * A command's result. The command gives each fact once, as a value under a key, and declares its
 * sentences and columns as templates over those keys (template.h has the syntax). The report
 * renders the result as JSON or as text while it is made, and does all escaping.
 *
 * A key that starts with "_" is for templates only, and is no part of the published JSON. A key is
 * NULL within a list, and must stay valid until its record ends.
 *
 * No call returns a failure. After a failure nothing more is written, and report_is_open() is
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
    const char *key; /* a key of the row, such as "value.repr", or a template */
    unsigned flags;
    enum style style;
};

bool report_is_open(const struct report *report);

/* Whether a value under this key would be shown even if no sentence named it. If not, a command
 * can skip the work for it. */
bool report_wants(const struct report *report, const char *key);

/* Whether the reader wants a summary: similar items grouped, and long lists and values cut. */
bool report_is_summary(const struct report *report);

/* Whether the target's data is left out. The report sees to that, so few commands need to ask. */
bool report_is_redacted(const struct report *report);

/* The terminal's columns; 0 in a pipe. */
unsigned report_width(const struct report *report);

/* Names, positions and obhead's own words. A NULL string is null. */
void report_string(struct report *report, const char *key, const char *string);
void report_text(struct report *report, const char *key, const struct text *text);
void report_format(struct report *report, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
void report_strings(struct report *report, const char *key, const char *const *strings,
                    size_t count);

void report_null(struct report *report, const char *key);
void report_boolean(struct report *report, const char *key, bool boolean);
void report_integer(struct report *report, const char *key, int64_t integer);
void report_integer_or_null(struct report *report, const char *key, bool exists, int64_t integer);

/* In JSON an infinity is a number too large for a double, and NaN is null. */
void report_real(struct report *report, const char *key, double real);

/* Address 0 is null. */
void report_address(struct report *report, const char *key, address_t address);

/* Numbers that text shows as "1.4 MiB" and as "1,048,576". */
void report_bytes(struct report *report, const char *key, int64_t bytes);
void report_count(struct report *report, const char *key, int64_t count);

/* The target's own data, which may be secret: reprs, messages, source text. NULL is null. */
void report_data(struct report *report, const char *key, const char *string);
void report_data_text(struct report *report, const char *key, const struct text *text);

/* The repr of an object of this type, which may be NULL. Redacted, it is "<type>". */
void report_repr(struct report *report, const char *key, const struct text *repr, const char *type);

/* A string key of an instance's dict, with a NUL after it. It is data unless it is an identifier.
 */
void report_attribute_name(struct report *report, const char *key, const char *name, size_t length);

/* A string that holds none of the target's data, though it may look like a path or a literal. */
void report_verbatim(struct report *report, const char *key, const char *string);

/* An expression that leads to an object. Its dict keys are the target's data. */
void report_path(struct report *report, const char *key, const char *path);
void report_path_text(struct report *report, const char *key, const struct text *path);

/* A cell holds about this much, because a table keeps its rows and pads each to the widest. */
enum {
    MAX_CELL_BYTES = 4096
};

/* Produces the target's data through report_append(). `write` returns whether it had to cut it. */
struct data_source {
    bool (*write)(void *context, address_t address);
    void *context;
    address_t address;
};

/* Data of any length, which is read when it is shown and is never kept. A cell gets `start`, with
 * the whole on a line under the row. If the source cuts the data, the record gets "cut". */
void report_long_data(struct report *report, const char *key, const struct text *start,
                      struct data_source source);

/* Data that is the whole of the text output, such as a graph. Only a terminal gets it escaped.
 * Content that has values stops a redacted report. */
void report_begin_content(struct report *report, const char *key, bool has_values);
void report_end_content(struct report *report);

/* Adds whole characters to content or to long data. Returns report_is_open(). */
bool report_append(struct report *report, const char *bytes, size_t length);

/*
 * Each of these runs the next statement within a new scope, and is skipped if that was not begun.
 * As in a loop, `continue` ends the scope early. After a `return`, the report ends it.
 *
 * A map is a record whose keys come from the target, so all of them are published. A table's
 * `columns` is NULL if its rows have sentences instead. A row within a list within a row makes a
 * tree. Past --limit, a row is skipped and counted as left out.
 */
#define report_record(report, key) REPORT_SCOPE(report, report_begin_record(report, key, true))
#define report_map(report, key) REPORT_SCOPE(report, report_begin_map(report, key))
#define report_list(report, key) REPORT_SCOPE(report, report_begin_list(report, key))
#define report_table(report, key, columns) \
    REPORT_SCOPE(report, report_begin_table(report, key, columns))
#define report_row(report) REPORT_SCOPE(report, report_begin_row(report))

/* A row only if it belongs in this table, and a record only if it exists; otherwise null. */
#define report_row_if(report, belongs) REPORT_SCOPE(report, (belongs) && report_begin_row(report))
#define report_record_if(report, key, exists) \
    REPORT_SCOPE(report, report_begin_record(report, key, exists))

/* A table with a row for each item of a vector. */
#define report_each_row(report, key, columns, item, vector) \
    report_table (report, key, columns)                     \
        vector_for_each (item, vector)                      \
            report_row (report)

#define REPORT_SCOPE(report, begin) REPORT_LOOP(report, begin, REPORT_FLAG(__COUNTER__))
#define REPORT_FLAG(number) REPORT_PASTE(in_scope_, number)
#define REPORT_PASTE(first, second) first##second
#define REPORT_LOOP(report, begin, flag) \
    for (bool flag = (begin); flag; flag = false, report_end(report))

/* Each returns whether it has begun a scope, which report_end() must then end. */
bool report_begin_record(struct report *report, const char *key, bool exists);
bool report_begin_map(struct report *report, const char *key);
bool report_begin_list(struct report *report, const char *key);
bool report_begin_table(struct report *report, const char *key, const struct column *columns);
MUST_CHECK bool report_begin_row(struct report *report);
void report_end(struct report *report);

/* Begins a row that is a list in JSON. Its keys serve only the columns of text. */
MUST_CHECK bool report_begin_list_row(struct report *report);

/* The most rows that a table shows: --limit, or UINT64_MAX. */
uint64_t report_row_limit(const struct report *report);

/* Counts rows as left out without a call for each. */
void report_skip_rows(struct report *report, uint64_t count);

/*
 * A line of text about the innermost open record or row, unless the template comes out empty.
 * Within a table, it follows the latest row. To bound memory, the report forgets a row when it
 * ends, and also a record that had a sentence of its own.
 */
void report_sentence(struct report *report, enum style style, const char *template);

/* Sentences with a label each, aligned at `width`. The array ends with a zeroed one. */
struct labelled {
    const char *label;
    const char *template;
};
void report_labelled(struct report *report, enum style label_style, unsigned width,
                     const struct labelled *lines);

/* Sets a blank line between the text so far and any text that follows. */
void report_paragraph(struct report *report);

/* Indents the remaining sentences of the innermost open record or list by more columns. */
void report_indent(struct report *report, unsigned columns);

/* Writes the finished lines now, for a command that is about to wait. It cannot run again then. */
void report_show(struct report *report);

/* Says why part of the answer is missing: exit status 3, and "complete": false. */
void report_incomplete(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);

/* Call this after a failure. If damage in the target caused it, the report becomes incomplete and
 * the result is true, so that the command can go on. */
MUST_CHECK bool report_survive(struct report *report);

/* Makes the command fail with the thread's last error when it returns, and closes the report. */
void report_stop(struct report *report);

/* A check found something: exit status 1. */
void report_check_failed(struct report *report);
