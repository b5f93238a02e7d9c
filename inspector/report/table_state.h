/* The private state of a table, shared by table.c, which fills it, and table_draw.c. */
#pragma once

#include "base/vector.h"
#include "report/report.h"

struct cell {
    size_t start; /* within the table's contents */
    size_t length;
    size_t width; /* in terminal columns; set when the table is drawn */
};

struct row {
    size_t parent;
    size_t depth;
    size_t last_child;
    size_t notes_before; /* the length of the table's notes when the row was added */
};

struct column_state {
    size_t full_width;   /* the widest cell so far; 0 while the column is left out */
    size_t width;        /* what cells are cut to */
    size_t padded_width; /* what cells are padded to, which a deep tree makes larger */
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
    struct text line;      /* the line that is being drawn */
    size_t visible_length; /* the line's length up to the end of its last text */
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
