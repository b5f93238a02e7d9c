#include "heap/query/blocks_table.h"

static const char declaration[] =
    "CREATE TABLE blocks(address " ADDRESS_TYPE ", type TEXT, size INTEGER, retained INTEGER)";

enum block_column {
    COLUMN_ADDRESS,
    COLUMN_TYPE,
    COLUMN_SIZE,
    COLUMN_RETAINED,
};

struct cursor {
    struct id_cursor ids;
    const struct graph *graph;
};

/* A plan is 1 for a lookup by address, and 0 for a scan. */
static int choose_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table;
    plan->idxNum = sql_table_use(plan, COLUMN_ADDRESS, SQLITE_INDEX_CONSTRAINT_EQ,
                                 SQLITE_INDEX_CONSTRAINT_IS) != NULL;
    plan->estimatedCost = plan->idxNum ? 1 : ESTIMATED_OBJECTS / 100;
    plan->estimatedRows = (sqlite3_int64)plan->estimatedCost;
    return SQLITE_OK;
}

static int filter(sqlite3_vtab_cursor *base, int plan, const char *name, int count,
                  sqlite3_value **arguments)
{
    (void)name, (void)count;
    struct cursor *cursor = (struct cursor *)base;
    struct query_state *state = ((struct sql_table *)base->pVtab)->state;
    address_t address = 0;
    if (!(cursor->graph = cached_graph(state->cache)) ||
        (plan && !sql_table_read_address(*arguments, &address)))
        return query_status(state, false);
    const struct native *native = cursor->graph->native;
    const struct native_block *block = plan ? native_block_at(native, address) : NULL;
    cursor->ids.id = block ? native_id(native, block) : native->first_id;
    cursor->ids.end = plan ? cursor->ids.id + (block != NULL) : cursor->graph->links.count + 1;
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    ((struct id_cursor *)cursor)->id++;
    return SQLITE_OK;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (const struct cursor *)base;
    const struct native_block *block = graph_block(cursor->graph, cursor->ids.id);
    if (column == COLUMN_RETAINED)
        return id_cursor_read_retained(&cursor->ids, context);
    if (column == COLUMN_TYPE)
        sqlite_return_kept(context, native_name(cursor->graph->native, block)->text);
    else
        libsqlite.sqlite3_result_int64(
            context, (int64_t)(column == COLUMN_SIZE ? block->bytes : block->start));
    return SQLITE_OK;
}

const struct table_definition blocks_table = {
    .name = "blocks",
    .declaration = declaration,
    .table_size = sizeof(struct sql_table),
    .cursor_size = sizeof(struct cursor),
    .module = {.xBestIndex = choose_plan,
               .xFilter = filter,
               .xNext = next_row,
               .xEof = id_cursor_has_ended,
               .xColumn = read_column,
               .xRowid = id_cursor_read_row_id},
};
