/* Collects a table's rows and cells until they are drawn. */
#include "report/table.h"
#include "base/error.h"
#include "base/escape.h"
#include "report/table_state.h"

#include <string.h>

enum {
    BATCH_ROWS = 4096
};

struct table *table_create(const struct column *columns, unsigned width, bool color)
{
    size_t count = 0;
    bool is_tree = false;
    for (; columns[count].key; count++)
        is_tree |= (columns[count].flags & COLUMN_TREE) != 0;
    struct table *table = calloc(1, sizeof *table + count * sizeof *table->states);
    if (!table) {
        (void)fail_no_memory();
        return NULL;
    }
    table->columns = columns;
    table->column_count = count;
    table->width = width;
    table->color = color;
    table->is_tree = is_tree;
    return table;
}

void table_destroy(struct table *table)
{
    if (!table)
        return;
    vector_free(&table->rows);
    vector_free(&table->cells);
    text_free(&table->contents);
    text_free(&table->notes);
    text_free(&table->line);
    free(table);
}

bool table_shows_long_cell(const struct table *table, size_t column)
{
    return !table->is_tree && !(table->width && table->columns[column].flags & COLUMN_SHRINKS);
}

bool table_add_row(struct table *table, size_t parent, size_t *row)
{
    struct row added = {.parent = table->is_tree ? parent : TABLE_NO_ROW,
                        .notes_before = table->notes.length};
    if (added.parent != TABLE_NO_ROW) {
        added.depth = table->rows.items[parent].depth + 1;
        table->rows.items[parent].last_child = table->rows.count;
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (!vector_push(&table->cells, (struct cell){0}))
            return false;
    *row = table->rows.count;
    return vector_push(&table->rows, added);
}

void table_set_cell(struct table *table, struct cell_position position, const char *bytes,
                    size_t length)
{
    struct cell *cell = cell_at(table, position.row, position.column);
    cell->start = table->contents.length;
    escape_bytes(&table->contents, bytes, length, ESCAPE_CONTROLS);
    cell->length = table->contents.length - cell->start;
}

struct text *table_notes(struct table *table)
{
    return &table->notes;
}

bool table_is_full(const struct table *table)
{
    return table->rows.count >= BATCH_ROWS;
}
