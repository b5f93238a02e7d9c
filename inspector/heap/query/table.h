/* What the virtual tables have in common. https://sqlite.org/vtab.html describes the interface. */
#pragma once

#include "heap/query/sqlite.h"
#include "heap/query/state.h"

/* The declared type of a column that holds addresses. "INT" gives it the affinity of an integer. */
#define ADDRESS_TYPE "INTEGER_ADDRESS"

/* Rough row counts for SQLite's planner, which runs before the heap is indexed. */
#define ESTIMATED_OBJECTS 1e7
#define ESTIMATED_REFS_EACH 3

/* The first member of each table's own struct. */
struct sql_table {
    sqlite3_vtab base;
    struct query_state *state;
    const struct table_definition *definition;
};

/* Tables and cursors start zeroed. The functions that free their contents may be NULL. */
struct table_definition {
    const char *name;
    const char *declaration;
    size_t table_size;
    size_t cursor_size;
    void (*free_table)(struct sql_table *table);
    void (*free_cursor)(sqlite3_vtab_cursor *cursor);
    sqlite3_module module; /* without the methods that create and destroy */
};

/* Returns SQLite's status. The arena must outlive the connection. */
int sql_table_add(sqlite3 *connection, const struct table_definition *definition,
                  struct query_state *state, struct arena *arena);

/*
 * For xBestIndex: makes the value of a constraint on the column, by either operator, the next
 * argument of xFilter. Returns NULL if there is none. SQLite tests it again unless `omit` is set.
 */
struct sqlite3_index_constraint_usage *sql_table_use(sqlite3_index_info *plan, int column,
                                                     unsigned one, unsigned other);

/* Reads what an address is compared with. It is 0 if no address can equal it. */
MUST_CHECK bool sql_table_read_address(sqlite3_value *given, address_t *address);

/* The first member of a cursor whose rows are nodes of the graph. */
struct id_cursor {
    sqlite3_vtab_cursor base;
    object_id id;
    object_id end; /* the scan has ended when `id` is this or more */
};

/* These serve as xEof and xRowid. */
int id_cursor_has_ended(sqlite3_vtab_cursor *cursor);
int id_cursor_read_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id);

/* For xColumn. Only this builds the dominator tree. */
int id_cursor_read_retained(const struct id_cursor *cursor, sqlite3_context *context);
