/* Runs SQL on one moment's heap. No statement can change anything, or open a file. */
#pragma once

#include "heap/query/state.h"
#include "heap/query/value.h"

struct database;
struct statement;

/* The heap is indexed when the first statement runs. */
struct database *database_open(struct heap_cache *cache, struct object_finder finder);

/* Close the database after its statements. Takes NULL. */
void database_close(struct database *database);

/* Whether the text ends with a whole statement and its semicolon. Call this on an open database. */
bool database_has_statement(const struct database *database, const char *sql);

/*
 * Appends a probable mistake: a type that no object has, or a name that attr() found in no object.
 * Each call gives another, and false means that there is no more.
 */
bool database_take_note(struct database *database, struct text *note);

/* Compiles the first statement, and moves `*sql` past it. `*statement` is NULL if there is none. */
MUST_CHECK bool statement_prepare(struct database *database, const char **sql,
                                  struct statement **statement);
void statement_destroy(struct statement *statement); /* takes NULL */

struct result_column {
    const char *name;
    bool is_address; /* false if that is not known */
    /* Whether its numbers, and its text, may come from the values of objects. */
    bool may_count_values;
    bool may_quote_values;
};

struct result_columns {
    const struct result_column *items;
    size_t count;
};

struct result_columns statement_columns(const struct statement *statement);
const char *statement_text(const struct statement *statement);

/* Gives the next row's values, which last until the next call, or NULL after the last row. */
MUST_CHECK bool statement_next(struct statement *statement, const struct sql_value **row);
