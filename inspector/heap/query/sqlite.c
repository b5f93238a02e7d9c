#include "heap/query/sqlite.h"

#include <string.h>

struct sqlite_functions libsqlite;

bool sqlite_load(void)
{
    static const char *const names[] = {LIBSQLITE_FUNCTIONS(SHARED_LIBRARY_NAME)};
    /* The loader's own message does not say that it lacked memory. */
    return shared_library_check_room() &&
           shared_library_load("libsqlite3.so.0", "libsqlite3-0", false, names, COUNT_OF(names),
                               &libsqlite);
}

bool sqlite_read(sqlite3_value *given, struct sql_value *value)
{
    int type = libsqlite.sqlite3_value_type(given);
    *value = (struct sql_value){0};
    if (type == SQLITE_INTEGER) {
        *value = sql_integer(libsqlite.sqlite3_value_int64(given));
    } else if (type == SQLITE_FLOAT) {
        *value = (struct sql_value){SQL_REAL, .real = libsqlite.sqlite3_value_double(given)};
    } else if (type != SQLITE_NULL) {
        value->kind = type == SQLITE_BLOB ? SQL_BLOB : SQL_TEXT;
        value->bytes = (const char *)libsqlite.sqlite3_value_text(given);
        value->length = (size_t)libsqlite.sqlite3_value_bytes(given);
        return value->bytes || fail_no_memory();
    }
    return true;
}

void sqlite_return(sqlite3_context *context, const struct sql_value *value)
{
    sqlite3_destructor_type copies = SQLITE_TRANSIENT; /* NOLINT(performance-no-int-to-ptr) */
    switch (value->kind) {
    case SQL_NULL:
        libsqlite.sqlite3_result_null(context);
        break;
    case SQL_INTEGER:
        libsqlite.sqlite3_result_int64(context, value->integer);
        break;
    case SQL_REAL:
        libsqlite.sqlite3_result_double(context, value->real);
        break;
    case SQL_TEXT:
        libsqlite.sqlite3_result_text64(context, value->bytes, value->length, copies, SQLITE_UTF8);
        break;
    case SQL_BLOB:
        libsqlite.sqlite3_result_blob64(context, value->bytes, value->length, copies);
        break;
    }
}

void sqlite_return_kept(sqlite3_context *context, const char *string)
{
    libsqlite.sqlite3_result_text64(context, string, strlen(string), SQLITE_STATIC, SQLITE_UTF8);
}
