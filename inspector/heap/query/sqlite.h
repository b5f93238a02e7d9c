/* Loads SQLite when the first query needs it, and converts values from and to its own. */
#pragma once

#include "heap/query/value.h"
#include "target/shared_library.h"

#include <sqlite3.h>

struct sqlite_functions {
    LIBSQLITE_FUNCTIONS(SHARED_LIBRARY_POINTER)
};

extern struct sqlite_functions libsqlite;

MUST_CHECK bool sqlite_load(void);

/* The result's bytes last as long as SQLite's value does. */
MUST_CHECK bool sqlite_read(sqlite3_value *given, struct sql_value *value);

/* Makes a copy of the value the result of a function or a column. */
void sqlite_return(sqlite3_context *context, const struct sql_value *value);

/* Returns a string that outlives the statement, and so needs no copy. */
void sqlite_return_kept(sqlite3_context *context, const char *string);
