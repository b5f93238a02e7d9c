/* The functions that SQL can call on objects. They do not depend on SQLite. */
#pragma once

#include "heap/query/state.h"
#include "heap/query/value.h"

enum {
    MAX_SQL_ARGUMENTS = 2
};

struct call;

struct sql_function {
    const char *name;
    int argument_count;
    bool gives_address;
    bool is_serial; /* only the first worker may call it */
    bool (*run)(struct call *call);
    bool (*run_on_block)(struct call *call); /* where no object is; may be NULL */
};

/* The array ends with a zeroed one. */
extern const struct sql_function sql_functions[];

/* Finds a function by its name, in either case. Returns NULL if there is none. */
const struct sql_function *sql_function_find(const char *name, size_t length);

/* The result is NULL where the question has no answer. Its bytes last until the next call. */
MUST_CHECK bool sql_function_call(const struct sql_function *function, struct evaluator *evaluator,
                                  const struct sql_value *arguments, struct sql_value *result);
