/* The nesting of records, lists, tables and rows. */
#include "report/json.h"
#include "report/state.h"
#include "report/units.h"

#include <string.h>

enum {
    ROWS_BETWEEN_PROGRESS = 1024
};

static bool holds_keys(const struct scope *scope)
{
    return scope->kind == SCOPE_RECORD || scope->kind == SCOPE_ROW;
}

void report_begin_member(struct report *report, const char *key)
{
    struct scope *scope = report_scope(report);
    if (scope->has_members)
        text_append_char(&report->pending, ',');
    scope->has_members = true;
    if (holds_keys(scope)) {
        json_append_quoted(&report->pending, key, key ? strlen(key) : 0);
        text_append_char(&report->pending, ':');
    }
}

/* The new scope, or NULL once the report has failed. */
static struct scope *begin_scope(struct report *report, enum scope_kind kind, const char *key)
{
    struct scope scope = {.kind = kind,
                          .outer_path_length = report->path.length,
                          .table_scope = report_scope(report)->table_scope,
                          .row_scope = report_scope(report)->row_scope};
    if (!report_is_open(report))
        return NULL;
    if (report->options.json) {
        report_begin_member(report, key);
        text_append_char(&report->pending, holds_keys(&scope) ? '{' : '[');
    }
    if (key) {
        text_append(&report->path, key);
        text_append_char(&report->path, '.');
    }
    bool begun = text_check(&report->path) && vector_push(&report->scopes, scope);
    return report_require(report, begun) ? report_scope(report) : NULL;
}

void report_begin_record(struct report *report, const char *key)
{
    begin_scope(report, SCOPE_RECORD, key);
}

void report_begin_list(struct report *report, const char *key)
{
    begin_scope(report, SCOPE_LIST, key);
}

void report_begin_table(struct report *report, const char *key, const struct column *columns)
{
    struct scope *scope = begin_scope(report, SCOPE_TABLE, key);
    if (!scope)
        return;
    scope->table_scope = report->scopes.count - 1;
    scope->row_scope = 0;
    if (columns && !report->options.json) {
        scope->table = table_create(columns, report->options.width, report->options.color);
        report_require(report, scope->table);
    }
}

static struct text *lines_within(struct report *report, size_t scope_count)
{
    size_t index = report->scopes.items[scope_count - 1].table_scope;
    for (; index; index = report->scopes.items[index - 1].table_scope)
        if (report->scopes.items[index].table)
            return table_notes(report->scopes.items[index].table);
    return &report->pending;
}

struct text *report_lines(struct report *report)
{
    return lines_within(report, report->scopes.count);
}

static void draw_table(struct report *report, size_t table_scope)
{
    struct table *table = report->scopes.items[table_scope].table;
    report_require(report, table_draw(table, lines_within(report, table_scope)));
}

uint64_t report_row_limit(const struct report *report)
{
    return report->options.row_limit ? report->options.row_limit : UINT64_MAX;
}

static bool admit_row(struct report *report, struct scope *owner)
{
    if (owner->kind == SCOPE_TABLE && owner->rows_shown == report_row_limit(report)) {
        owner->rows_omitted++;
        return false;
    }
    owner->rows_shown++;
    return ++report->row_count % ROWS_BETWEEN_PROGRESS ||
           report_require(report, progress_report(report->options.progress, "listing rows",
                                                  report->row_count, 0));
}

bool report_begin_row(struct report *report)
{
    size_t table_scope = report_scope(report)->table_scope;
    size_t parent_scope = report_scope(report)->row_scope;
    struct table *table = report->scopes.items[table_scope].table;
    if (!report_is_open(report) || !admit_row(report, &report->scopes.items[table_scope]))
        return false;
    if (table && !parent_scope && table_is_full(table))
        draw_table(report, table_scope);

    struct scope *scope = begin_scope(report, SCOPE_ROW, NULL);
    if (!scope)
        return false;
    scope->row_scope = report->scopes.count - 1;
    scope->path_start = report->path.length;
    size_t parent = parent_scope ? report->scopes.items[parent_scope].row : TABLE_NO_ROW;
    return !table || report_require(report, table_add_row(table, parent, &scope->row));
}

void report_skip_rows(struct report *report, uint64_t count)
{
    report->scopes.items[report_scope(report)->table_scope].rows_omitted += count;
}

/* The table's key is still on the path, with its dot. */
static void say_rows_omitted(struct report *report, const struct scope *table)
{
    int64_t count = (int64_t)table->rows_omitted;
    report_line(report, STYLE_FAINT, "%s more row%s; --limit 0 shows all", units_count(count).text,
                count == 1 ? "" : "s");
    if (!report->options.json || !holds_keys(report_scope(report)))
        return;
    SCOPED_TEXT(key);
    text_append(&key, text_string(&report->path) + table->outer_path_length);
    text_truncate(&key, key.length - 1);
    text_append(&key, "_omitted");
    if (report_require(report, text_check(&key)))
        report_integer(report, text_string(&key), count);
}

/* The rows so far are drawn first, so that the value's lines need not be kept in the table. */
static void write_long_cell(struct report *report, const struct scope *row)
{
    struct table *table = report->scopes.items[row->table_scope].table;
    draw_table(report, row->table_scope);
    report->scopes.items[row->table_scope].table = NULL;
    report_require(report, row->long_cell.write(row->long_cell.context, row->long_cell.value));
    report->scopes.items[row->table_scope].table = table;
}

void report_end(struct report *report)
{
    if (!report_is_open(report) || report->scopes.count == 1)
        return;
    struct scope scope = *report_scope(report);
    if (scope.table) {
        draw_table(report, scope.table_scope);
        table_destroy(scope.table);
    }
    report->scopes.count--;
    if (report->options.json)
        text_append_char(&report->pending, holds_keys(&scope) ? '}' : ']');
    if (scope.long_cell.write)
        write_long_cell(report, &scope);
    if (scope.rows_omitted)
        say_rows_omitted(report, &scope);
    text_truncate(&report->path, scope.outer_path_length);
    report_drain(report);
}
