#include "heap/query/table.h"

int sql_table_connect(sqlite3 *connection, struct query_state *state, const char *declaration,
                      size_t size, sqlite3_vtab **table)
{
    int status = libsqlite.sqlite3_declare_vtab(connection, declaration);
    if (status != SQLITE_OK)
        return status;
    struct sql_table *made = allocate_zeroed(size);
    if (!made)
        return SQLITE_NOMEM;
    made->state = state;
    *table = &made->base;
    return SQLITE_OK;
}

int sql_table_open(size_t size, sqlite3_vtab_cursor **cursor)
{
    return (*cursor = allocate_zeroed(size)) ? SQLITE_OK : SQLITE_NOMEM;
}

struct sqlite3_index_constraint_usage *sql_table_use(sqlite3_index_info *plan, int column,
                                                     unsigned one, unsigned other)
{
    int used = 0;
    for (int i = 0; i < plan->nConstraint; i++)
        used += plan->aConstraintUsage[i].argvIndex > 0;
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
        if (constraint->usable && constraint->iColumn == column &&
            (constraint->op == one || constraint->op == other) &&
            strcasecmp(libsqlite.sqlite3_vtab_collation(plan, i), "BINARY") == 0) {
            plan->aConstraintUsage[i].argvIndex = used + 1;
            return &plan->aConstraintUsage[i];
        }
    }
    return NULL;
}

bool sql_table_read_address(sqlite3_value *given, address_t *address)
{
    int type = libsqlite.sqlite3_value_type(given);
    const char *text = type == SQLITE_TEXT ? (const char *)libsqlite.sqlite3_value_text(given) : "";
    *address = type == SQLITE_BLOB ? 0 : (address_t)libsqlite.sqlite3_value_int64(given);
    /* JSON has addresses as strings, and one that is pasted in would silently match nothing. */
    return text
               ? strncmp(text, "0x", 2) != 0 ||
                     fail(ERROR_USAGE, "an address is an integer; write %.20s without quotes", text)
               : fail_no_memory();
}

int id_cursor_has_ended(sqlite3_vtab_cursor *cursor)
{
    const struct id_cursor *ids = (const struct id_cursor *)cursor;
    return ids->id >= ids->end;
}

int id_cursor_read_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = ((const struct id_cursor *)cursor)->id;
    return SQLITE_OK;
}

int id_cursor_read_retained(const struct id_cursor *cursor, sqlite3_context *context)
{
    struct query_state *state = ((const struct sql_table *)cursor->base.pVtab)->state;
    const struct retention *retention = cached_retention(state->cache);
    if (retention)
        libsqlite.sqlite3_result_int64(context, (int64_t)retention_of(retention, cursor->id));
    return query_status(state, retention);
}
