/* What the files of this folder share. */
#pragma once

#include "base/vector.h"
#include "report/stream.h"
#include "report/table.h"

enum {
    REPORT_MAX_REASONS = 20
};

enum scope_kind {
    SCOPE_RECORD,
    SCOPE_LIST,
    SCOPE_TABLE,
    SCOPE_ROW,
};

/* Something that has been begun and not ended. Scope 0 is the whole answer. */
struct scope {
    enum scope_kind kind;
    bool has_members;
    size_t outer_path_length;
    size_t table_scope; /* the innermost table, or 0 */
    size_t row_scope;   /* the innermost row of that table, or 0 */

    /* Of a table: */
    struct table *table; /* NULL unless it is drawn */
    uint64_t rows_shown;
    uint64_t rows_omitted;

    /* Of a row: */
    size_t row;
    size_t path_start;
    struct long_cell long_cell; /* zeroed if it has none */
};

struct report {
    struct report_options options;
    VECTOR(struct scope) scopes;
    struct text path;    /* the keys of the open scopes, each with a dot after it */
    struct text pending; /* rendered, and not yet written */
    struct text line;    /* the spans so far */
    struct text scratch;
    uint64_t row_count;

    struct text reasons[REPORT_MAX_REASONS];
    size_t reason_count;
    uint64_t reasons_omitted;

    bool check_failed;
    bool has_raw;
    bool line_has_begun; /* its start has left `line` */
    bool line_is_unwrapped;
    bool has_written;
    struct error failure;
};

static inline struct scope *report_scope(const struct report *report)
{
    return &report->scopes.items[report->scopes.count - 1];
}

/* Ends the report with the thread's last error, unless `succeeded`, which it gives back. */
bool report_require(struct report *report, bool succeeded);

/* Writes what is pending, if there is enough of it and nothing must wait. */
void report_drain(struct report *report);

/* Where finished lines go: after the latest row of the table being drawn, or straight out. */
struct text *report_lines(struct report *report);

/* Text: adds bytes to the line, and writes out the start of a line that has grown long. */
void report_extend_line(struct report *report, const char *bytes, size_t length);

/* JSON: the comma and the key before a value. */
void report_begin_member(struct report *report, const char *key);
