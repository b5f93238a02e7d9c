/*
 * SQLite groups rows by sorting them, which takes longer than indexing the heap. It lets a table do
 * the grouping, but only by a column. So an expression such as value(attr(address, 'status')) is
 * replaced by a hidden column of `objects`, a derived column.
 */
#pragma once

#include "heap/query/functions.h"

enum {
    MAX_DERIVED_COLUMNS = 4,
    MAX_DERIVED_CALLS = 8,
};

#define DERIVED_COLUMN_DECLARATIONS \
    "`derived 0` HIDDEN, `derived 1` HIDDEN, `derived 2` HIDDEN, `derived 3` HIDDEN"

/* Nested calls on a row's address, the innermost first. */
struct derived_column {
    struct derived_call {
        const struct sql_function *function;
        struct sql_value second; /* the second argument, if the function has one */
    } calls[MAX_DERIVED_CALLS];
    size_t call_count;
};

struct derived_columns {
    struct derived_column all[MAX_DERIVED_COLUMNS];
    size_t count;
    size_t use_count; /* of the expressions that were replaced */
    struct arena arena;
};

/*
 * Appends a statement that has a GROUP BY with its expressions replaced, and otherwise nothing. The
 * caller must check that `address` meant the column of `objects` in each. `columns` starts zeroed.
 */
MUST_CHECK bool derived_columns_find(const char *sql, struct derived_columns *columns,
                                     struct text *rewritten);

/* Any worker may call this. The value's bytes last until the evaluator is used again. */
MUST_CHECK bool derived_column_evaluate(const struct derived_column *column,
                                        struct evaluator *evaluator, address_t address,
                                        struct sql_value *value);
