#include "heap/query/refs_table.h"

#include "heap/holders/reference_name.h"

static const char declaration[] = "CREATE TABLE refs(source " ADDRESS_TYPE ", target " ADDRESS_TYPE
                                  ", via TEXT, inferred INTEGER)";

enum ref_column {
    COLUMN_SOURCE,
    COLUMN_TARGET,
    COLUMN_VIA,
    COLUMN_INFERRED,
};

/* A plan is a sum of these. The arguments of filter() are in the same order. */
enum {
    BY_SOURCE = 1 << 0,
    BY_TARGET = 1 << 1,
};

enum {
    HOLDERS_BETWEEN_PROGRESS = 1 << 14
};

struct refs_table {
    struct sql_table base;

    /* The graph reversed: the holders of node `id` are from holders[starts[id]] up to the next's.
     */
    uint32_t *starts;
    object_id *holders;
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct refs_table *table;
    const struct graph *graph;
    struct ref_question question; /* about the current holder */
    const object_id *holders;     /* NULL where the positions are the holders' ids */
    uint32_t position;
    uint32_t end;
    struct ref_rows rows;
    size_t row;
};

static void free_table(struct sql_table *base)
{
    struct refs_table *table = (struct refs_table *)base;
    free(table->starts);
    free(table->holders);
}

static void free_cursor(sqlite3_vtab_cursor *cursor)
{
    ref_rows_free(&((struct cursor *)cursor)->rows);
}

static int choose_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table;
    if (sql_table_use(plan, COLUMN_SOURCE, SQLITE_INDEX_CONSTRAINT_EQ, SQLITE_INDEX_CONSTRAINT_IS))
        plan->idxNum |= BY_SOURCE;
    if (sql_table_use(plan, COLUMN_TARGET, SQLITE_INDEX_CONSTRAINT_EQ, SQLITE_INDEX_CONSTRAINT_IS))
        plan->idxNum |= BY_TARGET;
    double rows = plan->idxNum == (BY_SOURCE | BY_TARGET) ? 1
                  : plan->idxNum                          ? ESTIMATED_REFS_EACH
                                                          : ESTIMATED_REFS_EACH * ESTIMATED_OBJECTS;
    plan->estimatedRows = (sqlite3_int64)rows;
    plan->estimatedCost = plan->idxNum == BY_TARGET ? 2 * rows : rows;
    return SQLITE_OK;
}

/* Counts each node's holders, and then fills them in from the back, which leaves them in order. */
static bool reverse_graph(const struct digraph *links, struct refs_table *table)
{
    free(table->starts);
    uint32_t *starts = table->starts = flat_array((uint64_t)links->count + 1, sizeof *starts);
    if (!starts)
        return false;
    for (object_id id = 1; id <= links->count; id++)
        digraph_for_each_edge (at, links, id)
            starts[edge_target(links->edges[at])]++;
    for (object_id id = 1; id <= links->count + 1; id++)
        starts[id] += starts[id - 1];
    if (!(table->holders = flat_array(starts[links->count], sizeof *table->holders)))
        return false;
    for (object_id id = links->count; id; id--)
        digraph_for_each_edge (at, links, id)
            table->holders[--starts[edge_target(links->edges[at])]] = id;
    return true;
}

static bool choose_holders_of_target(struct cursor *cursor)
{
    struct refs_table *table = cursor->table;
    object_id id = graph_node_at(cursor->graph, cursor->question.target);
    if (!id) {
        cursor->end = 0;
        return true;
    }
    if (!table->holders && !reverse_graph(&cursor->graph->links, table))
        return false;
    cursor->holders = table->holders;
    cursor->position = table->starts[id];
    cursor->end = table->starts[id + 1];
    return true;
}

static bool choose_holders(struct cursor *cursor, int plan, sqlite3_value **arguments)
{
    address_t source = 0;
    cursor->question = (struct ref_question){0};
    cursor->holders = NULL;
    cursor->position = 1;
    cursor->end = cursor->graph->links.count + 1;
    if ((plan & BY_SOURCE && !sql_table_read_address(*arguments++, &source)) ||
        (plan & BY_TARGET && !sql_table_read_address(*arguments, &cursor->question.target)))
        return false;
    if (plan & BY_SOURCE) {
        cursor->position = graph_node_at(cursor->graph, source);
        cursor->end = cursor->position ? cursor->position + 1 : 0;
        return true;
    }
    return !(plan & BY_TARGET) || choose_holders_of_target(cursor);
}

/* Moves on to the next holder that has any rows, unless the current one has more. */
static bool seek(struct cursor *cursor)
{
    for (; cursor->row == cursor->rows.all.count && cursor->position < cursor->end;
         cursor->position++) {
        object_id holder = cursor->holders ? cursor->holders[cursor->position] : cursor->position;
        if (holder == cursor->question.holder)
            continue;
        cursor->question.holder = holder;
        cursor->row = 0;
        if (!holder_refs_list(cursor->graph, &cursor->table->base.state->holders, cursor->question,
                              &cursor->rows) ||
            (holder % HOLDERS_BETWEEN_PROGRESS == 0 &&
             !query_may_continue(cursor->table->base.state)))
            return false;
    }
    return true;
}

static int filter(sqlite3_vtab_cursor *base, int plan, const char *name, int count,
                  sqlite3_value **arguments)
{
    (void)name, (void)count;
    struct cursor *cursor = (struct cursor *)base;
    cursor->table = (struct refs_table *)base->pVtab;
    struct query_state *state = cursor->table->base.state;
    cursor->row = cursor->rows.all.count = 0;
    cursor->graph = cached_graph(state->cache);
    return query_status(state,
                        cursor->graph && choose_holders(cursor, plan, arguments) && seek(cursor));
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    cursor->row++;
    return query_status(cursor->table->base.state, seek(cursor));
}

static int has_ended(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (const struct cursor *)base;
    return cursor->row == cursor->rows.all.count;
}

static bool read_via(const struct cursor *cursor, sqlite3_context *context)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct child child;
    struct reference reference = ref_row_reference(&cursor->rows.all.items[cursor->row], &child);
    struct heap_object holder;
    struct reference_name name;
    if (!graph_open_node(cursor->graph, cursor->question.holder, &holder) ||
        !reference_name_make(cursor->graph->heap->python, holder.object, &reference, &arena, &name))
        return false;
    sqlite_return(context, &(struct sql_value){SQL_TEXT, .bytes = name.text, strlen(name.text)});
    return true;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (const struct cursor *)base;
    const struct ref_row *row = &cursor->rows.all.items[cursor->row];
    if (column == COLUMN_VIA)
        return query_status(cursor->table->base.state, read_via(cursor, context));
    uint64_t value = column == COLUMN_SOURCE ? graph_address(cursor->graph, cursor->question.holder)
                     : column == COLUMN_TARGET ? row->target
                                               : row->kind == REFERENCE_INFERRED;
    libsqlite.sqlite3_result_int64(context, (int64_t)value);
    return SQLITE_OK;
}

/* SQLite joins the results of `source = 1 OR target = 2` by this, so it cannot depend on the plan.
 */
static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const struct cursor *cursor = (const struct cursor *)base;
    *id = (sqlite3_int64)cursor->question.holder << 32 | cursor->rows.all.items[cursor->row].place;
    return SQLITE_OK;
}

const struct table_definition refs_table = {
    .name = "refs",
    .declaration = declaration,
    .table_size = sizeof(struct refs_table),
    .cursor_size = sizeof(struct cursor),
    .free_table = free_table,
    .free_cursor = free_cursor,
    .module = {.xBestIndex = choose_plan,
               .xFilter = filter,
               .xNext = next_row,
               .xEof = has_ended,
               .xColumn = read_column,
               .xRowid = read_row_id},
};
