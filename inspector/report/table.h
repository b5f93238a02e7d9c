/*
 * A table in text. Rows are collected and drawn a batch at a time, so that memory stays small
 * however many there are. A column never narrows from one batch to the next.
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

/* Whether a long cell of this column is drawn whole. False in a tree, which is drawn at once. */
bool table_shows_long_cell(const struct table *table, size_t column);
MUST_CHECK bool table_add_row(struct table *table, size_t parent, size_t *row);

void table_set_cell(struct table *table, struct cell_position position, const char *bytes,
                    size_t length);

/* Returns the text to which to append lines that come after the latest row. */
struct text *table_notes(struct table *table);

bool table_is_full(const struct table *table);

/* Draws the rows so far, and forgets them. */
MUST_CHECK bool table_draw(struct table *table, struct text *out);
