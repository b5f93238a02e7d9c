#include "heap/query/table.h"

static int connect_table(sqlite3 *connection, void *model, int count, const char *const *arguments,
                         sqlite3_vtab **table, char **message)
{
    (void)count, (void)arguments, (void)message;
    const struct table_definition *definition = ((struct sql_table *)model)->definition;
    int status = libsqlite.sqlite3_declare_vtab(connection, definition->declaration);
    if (status != SQLITE_OK)
        return status;
    if (!(*table = allocate_zeroed(definition->table_size)))
        return SQLITE_NOMEM;
    memcpy(*table, model, sizeof(struct sql_table));
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    struct sql_table *table = (struct sql_table *)base;
    if (table->definition->free_table)
        table->definition->free_table(table);
    free(table);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    *cursor = allocate_zeroed(((struct sql_table *)table)->definition->cursor_size);
    return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    const struct table_definition *definition = ((struct sql_table *)cursor->pVtab)->definition;
    if (definition->free_cursor)
        definition->free_cursor(cursor);
    free(cursor);
    return SQLITE_OK;
}

/* A module without xCreate is a table of its own name, which no statement can create or drop. */
int sql_table_add(sqlite3 *connection, const struct table_definition *definition,
                  struct query_state *state, struct arena *arena)
{
    sqlite3_module *module = arena_copy(arena, &definition->module, sizeof *module);
    struct sql_table *model = arena_alloc(arena, 1, sizeof *model);
    if (!module || !model)
        return query_status(state, false);
    *model = (struct sql_table){.state = state, .definition = definition};
    module->xConnect = connect_table;
    module->xDisconnect = disconnect_table;
    module->xOpen = open_cursor;
    module->xClose = close_cursor;
    return libsqlite.sqlite3_create_module(connection, definition->name, module, model);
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
