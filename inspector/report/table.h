/*
 * A table in text. Rows gather, and are drawn a batch at a time, so that memory stays small however
 * many there are; a column never narrows from one batch to the next.
 */
#pragma once

#include "report/report.h"

#define TABLE_NO_ROW SIZE_MAX

struct table;

struct cell_position {
    size_t row;
    size_t column;
};

/* A width of 0 cuts nothing. */
struct table *table_create(const struct column *columns, unsigned width, bool color);
void table_destroy(struct table *table);

/* `path` is "" or ends with a dot. With no key, it is the path of a list. */
bool table_find_column(const struct table *table, const char *path, const char *key,
                       size_t *column);

/* Whether a long cell of this column would be drawn whole. Never in a tree, whose rows can only be
 * drawn together. */
bool table_shows_long_cell(const struct table *table, size_t column);
MUST_CHECK bool table_add_row(struct table *table, size_t parent, size_t *row);

/* Several values in one cell are joined by commas. */
void table_add_value(struct table *table, struct cell_position position, const char *bytes,
                     size_t length);

/* Replaces the cell's values, and keeps later ones out. */
void table_override(struct table *table, struct cell_position position, const char *bytes,
                    size_t length);

/* Lines that are appended here come after the latest row. */
struct text *table_notes(struct table *table);

bool table_is_full(const struct table *table);

/* Draws the rows so far, and forgets them. */
MUST_CHECK bool table_draw(struct table *table, struct text *out);
