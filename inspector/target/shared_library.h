/* Loads a library only when it is needed, because loading it costs more than a whole query. */
#pragma once

#include "base/error.h"
#include "target/library_functions.h"

/*
 * Given a list from library_functions.h, defines `table`, with a pointer of the right type for each
 * function, and `bool table_load(void)`, which fills it in.
 */
#define SHARED_LIBRARY(table, file, package, FUNCTIONS)                                   \
    static struct {                                                                       \
        FUNCTIONS(SHARED_LIBRARY_POINTER)                                                 \
    } table;                                                                              \
    static bool table##_load(void)                                                        \
    {                                                                                     \
        static const char *const names[] = {FUNCTIONS(SHARED_LIBRARY_NAME)};              \
        return shared_library_load(file, package, false, names, COUNT_OF(names), &table); \
    }
#define SHARED_LIBRARY_POINTER(function) __typeof__(function) *(function);
#define SHARED_LIBRARY_NAME(function) #function,

/* Fills the table, unless it is full already. An isolated library gets its own namespace. */
bool shared_library_load(const char *file, const char *package, bool is_isolated,
                         const char *const *names, size_t count, void *table);

/* libdw crashes when some of its allocations fail, so it is called only with memory to spare. */
MUST_CHECK bool shared_library_check_room(void);
