/* Begins and ends records, lists, tables and rows, and fills the cells of a row. */
#include "report/json.h"
#include "report/template.h"
#include "report/units.h"

#include <string.h>

enum {
    ROWS_BETWEEN_PROGRESS = 1024,
    LONG_CELL_START_BYTES = 48,
};

bool report_wants(const struct report *report, const char *key)
{
    const struct scope *table = &report->scopes.items[report_scope(report)->table_scope];
    if (report->options.json)
        return scope_publishes(report_scope(report), key);
    for (const struct column *column = table->columns; column && column->key; column++)
        if (strstr(column->key, key))
            return true;
    return false;
}

/* Returns the new scope, or NULL once the report has failed. */
static struct scope *begin_scope(struct report *report, enum scope_kind kind, const char *key)
{
    const struct scope *outer = report_scope(report);
    struct scope scope = {.kind = kind,
                          .key = key,
                          .is_unpublished = !scope_publishes(outer, key),
                          .publishes_all = outer->publishes_all,
                          .indent = outer->indent,
                          .fact = report->facts.count,
                          .table_scope = outer->table_scope,
                          .row_scope = outer->row_scope};
    if (report->options.json) {
        if (report_begin_member(report, key))
            text_append_char(&report->pending, kind < SCOPE_LIST ? '{' : '[');
    } else if (report_add_fact(report, key, kind < SCOPE_LIST ? FACT_RECORD : FACT_LIST, 0)) {
        report->facts.items[scope.fact].end = SIZE_MAX;
    }
    bool is_begun =
        report_is_open(report) && report_require(report, vector_push(&report->scopes, scope));
    return is_begun ? report_scope(report) : NULL;
}

bool report_begin_record(struct report *report, const char *key, bool exists)
{
    if (!exists)
        report_null(report, key);
    return exists && begin_scope(report, SCOPE_RECORD, key);
}

bool report_begin_map(struct report *report, const char *key)
{
    return begin_scope(report, SCOPE_MAP, key);
}

bool report_begin_list(struct report *report, const char *key)
{
    return begin_scope(report, SCOPE_LIST, key);
}

bool report_begin_table(struct report *report, const char *key, const struct column *columns)
{
    struct scope *scope = begin_scope(report, SCOPE_TABLE, key);
    if (!scope)
        return false;
    scope->table_scope = report->scopes.count - 1;
    scope->row_scope = 0;
    scope->columns = columns;
    if (columns && !report->options.json) {
        scope->table = table_create(columns, report->options.width, report->options.color);
        report_require(report, scope->table);
    }
    return true;
}

static void draw_table(struct report *report, size_t table_scope)
{
    struct table *table = report->scopes.items[table_scope].table;
    report_require(report, table_draw(table, report_lines(report, table_scope)));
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

static void fill_cells(struct report *report, struct scope *row)
{
    const struct scope *owner = &report->scopes.items[row->table_scope];
    struct text *cell = &report->scratch;
    for (size_t i = 0; owner->table && !row->has_cells && owner->columns[i].key; i++) {
        text_truncate(cell, 0);
        const struct fact *long_data =
            template_write_cell(report, row->fact, owner->columns[i].key, cell);
        if (long_data && table_shows_long_cell(owner->table, i)) {
            row->long_cell = long_data->source;
            text_shorten(cell, LONG_CELL_START_BYTES);
        }
        if (cell->length)
            table_set_cell(owner->table, (struct cell_position){row->row, i}, cell->bytes,
                           cell->length);
    }
    row->has_cells = true;
}

static bool begin_row(struct report *report, enum scope_kind kind)
{
    size_t table_scope = report_scope(report)->table_scope;
    size_t parent_scope = report_scope(report)->row_scope;
    struct table *table = report->scopes.items[table_scope].table;
    if (!report_is_open(report) || (report->options.json && report_scope(report)->is_unpublished) ||
        !admit_row(report, &report->scopes.items[table_scope]))
        return false;
    if (parent_scope)
        fill_cells(report, &report->scopes.items[parent_scope]);
    if (table)
        line_separate(report, report_lines(report, table_scope));
    if (table && !parent_scope && table_is_full(table))
        draw_table(report, table_scope);

    struct scope *scope = begin_scope(report, kind, NULL);
    if (!scope)
        return false;
    scope->row_scope = report->scopes.count - 1;

    size_t parent = parent_scope ? report->scopes.items[parent_scope].row : TABLE_NO_ROW;
    return !table || report_require(report, table_add_row(table, parent, &scope->row));
}

bool report_begin_row(struct report *report)
{
    return begin_row(report, SCOPE_ROW);
}

bool report_begin_list_row(struct report *report)
{
    return begin_row(report, report->options.json ? SCOPE_LIST : SCOPE_ROW);
}

void report_skip_rows(struct report *report, uint64_t count)
{
    report->scopes.items[report_scope(report)->table_scope].rows_omitted += count;
}

static void report_omitted_rows(struct report *report, const struct scope *table)
{
    SCOPED_TEXT(key);
    text_printf(&key, "%s_omitted", table->key);
    if (report->options.json && report_require(report, text_check(&key)))
        report_integer(report, text_string(&key), (int64_t)table->rows_omitted);
    report_begin_record(report, "_omitted", true);
    report_count(report, "rows", (int64_t)table->rows_omitted);
    report_sentence(report, STYLE_FAINT, "{rows} more row{rows:s}; --limit 0 shows all");
    report_end(report);
}

/* The rows so far are drawn first, so that the value's lines need not be kept in the table. */
static void write_long_cell(struct report *report, const struct scope *row)
{
    struct table *table = report->scopes.items[row->table_scope].table;
    draw_table(report, row->table_scope);
    report->scopes.items[row->table_scope].table = NULL;
    line_append(report, STYLE_PLAIN, "  = ", strlen("  = "));
    row->long_cell.write(row->long_cell.context, row->long_cell.address);
    line_end(report);
    report->scopes.items[row->table_scope].table = table;
}

static void end_facts(struct report *report, const struct scope *scope)
{
    struct fact *fact = &report->facts.items[scope->fact];
    fact->end = report->facts.count;
    if (scope->has_sentence || scope->kind == SCOPE_ROW) {
        report->facts.count = scope->fact;
        text_truncate(&report->strings, fact->start);
    }
}

void report_end(struct report *report)
{
    if (!report_is_open(report) || report->scopes.count == 1)
        return;
    if (report_scope(report)->kind == SCOPE_ROW)
        fill_cells(report, report_scope(report));
    struct scope scope = *report_scope(report);
    if (scope.table) {
        draw_table(report, scope.table_scope);
        table_destroy(scope.table);
    }
    report->scopes.count--;
    if (!report->options.json)
        end_facts(report, &scope);
    else if (!scope.is_unpublished)
        text_append_char(&report->pending, scope.kind < SCOPE_LIST ? '}' : ']');
    if (scope.long_cell.write)
        write_long_cell(report, &scope);
    if (scope.rows_omitted)
        report_omitted_rows(report, &scope);
    report_drain(report);
}

void report_strings(struct report *report, const char *key, const char *const *strings,
                    size_t count)
{
    report_list (report, key)
        for (size_t i = 0; i < count; i++)
            report_string(report, NULL, strings[i]);
}
