/* The inside of a table, for the file that fills it and the one that draws it. */
#pragma once

#include "base/vector.h"
#include "report/table.h"

struct cell {
    size_t start; /* within the table's contents */
    size_t length;
    bool overridden;
};

struct row {
    size_t parent;
    size_t depth;
    size_t notes_before;
    struct libscols_line *line;
};

struct column_state {
    size_t full_width; /* of its widest cell so far; 0 while it is left out */
    size_t width;      /* as drawn */
};

struct table {
    const struct column *columns;
    size_t column_count;
    unsigned width;
    bool color;
    bool is_tree;
    bool heading_is_current;
    VECTOR(struct row) rows;
    VECTOR(struct cell) cells;
    struct text contents;
    struct text notes;
    struct column_state states[];
};

static inline struct cell *cell_at(const struct table *table, size_t row, size_t column)
{
    return &table->cells.items[row * table->column_count + column];
}

static inline const char *cell_bytes(const struct table *table, const struct cell *cell)
{
    return text_string(&table->contents) + cell->start;
}
