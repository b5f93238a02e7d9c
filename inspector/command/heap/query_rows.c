#include "command/heap/query_rows.h"

#include "base/escape.h"
#include "report/redact.h"

enum {
    LONGEST_HEADING = 48
};

/* No count or size is this large, so a mapped number above it is an address. */
#define LOWEST_EVIDENT_ADDRESS (INT64_C(1) << 40)

/* The first row decides how the columns look. */
static struct column *make_columns(const struct report *report, struct result_columns results,
                                   const struct sql_value *row, struct arena *arena)
{
    struct column *columns = arena_alloc(arena, results.count + 1, sizeof *columns);
    for (size_t i = 0; columns && i < results.count; i++) {
        const char *name = results.items[i].name;
        SCOPED_TEXT(heading);
        SCOPED_TEXT(redacted);
        if (report_is_redacted(report)) {
            redact_words(&redacted, name, strlen(name));
            name = text_string(&redacted);
        }
        escape_bytes(&heading, name, strlen(name), ESCAPE_CONTROLS);
        text_shorten(&heading, LONGEST_HEADING);
        columns[i] = (struct column){text_keep(&heading, arena), arena_printf(arena, "%zu", i),
                                     COLUMN_SHRINKS, STYLE_PLAIN};
        if (row && (row[i].kind == SQL_INTEGER || row[i].kind == SQL_REAL))
            columns[i].flags = COLUMN_RIGHT;
        else if (strcasestr(name, "path"))
            columns[i].flags |= COLUMN_PASTED;
        if (!columns[i].heading || !columns[i].key)
            return NULL;
    }
    return columns;
}

static void report_bytes_of(struct report *report, const char *key, bool is_data,
                            const struct sql_value *value)
{
    SCOPED_TEXT(text);
    text_append_bytes(&text, value->bytes, value->length);
    if (report_is_summary(report))
        text_shorten(&text, MAX_CELL_BYTES);
    (is_data ? report_data_text : report_path_text)(report, key, &text);
}

/* People get an address in hex, which SQL and the other commands both accept. */
static void report_value(struct request *request, const char *key,
                         const struct result_column *column, const struct sql_value *value)
{
    struct report *report = request->report;
    bool is_for_people = report_is_summary(report);
    if (value->kind == SQL_NULL)
        report_string(report, key, is_for_people ? "NULL" : NULL);
    else if (column->may_count_values && report_is_redacted(report))
        report_string(report, key, REDACTED);
    else if (value->kind == SQL_REAL)
        report_real(report, key, value->real);
    else if (value->kind != SQL_INTEGER)
        report_bytes_of(report, key, column->may_quote_values, value);
    else if (is_for_people && value->integer > 0 &&
             (column->is_address || (value->integer >= LOWEST_EVIDENT_ADDRESS &&
                                     target_maps(request->target, (address_t)value->integer))))
        report_address(report, key, (address_t)value->integer);
    else
        report_integer(report, key, value->integer);
}

static void report_values(struct request *request, struct result_columns results,
                          const struct column *columns, const struct sql_value *row)
{
    if (!report_begin_list_row(request->report))
        return;
    for (size_t i = 0; i < results.count; i++)
        report_value(request, columns[i].key, &results.items[i], &row[i]);
    report_end(request->report);
}

static void report_notes(struct report *report, struct database *database)
{
    SCOPED_TEXT(note);
    report_list (report, "notes")
        for (; database_take_note(database, &note); text_truncate(&note, 0))
            report_text(report, NULL, &note);
    report_sentence(report, STYLE_WARNING, "{notes* {}\n|}");
}

bool query_rows_report(struct request *request, struct database *database,
                       struct statement *statement)
{
    struct report *report = request->report;
    CLEANUP(arena_free) struct arena arena = {0};
    struct result_columns results = statement_columns(statement);
    const struct sql_value *row = NULL;
    const struct column *columns = NULL;
    if (!statement_next(statement, &row) || !(columns = make_columns(report, results, row, &arena)))
        return false;
    report_list (report, "columns")
        for (size_t i = 0; i < results.count; i++)
            report_string(report, NULL, results.items[i].name);
    report_sentence(report, STYLE_FAINT, row ? "" : "No rows.");

    /* The table must end here even after a failure, since its columns do not outlive this call. */
    bool is_read = true;
    report_table (report, "rows", columns)
        while (row && report_is_open(report)) {
            report_values(request, results, columns, row);
            is_read = statement_next(statement, &row);
        }
    if (!is_read)
        return false;
    report_notes(report, database);
    return heap_report_damage(request, cached_heap(request->heap_cache));
}
