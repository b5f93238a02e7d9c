#include "heap/query/objects_table.h"

#include "heap/query/grouping.h"
#include "heap/query/type_index.h"
#include "heap/size.h"

static const char declaration[] =
    "CREATE TABLE objects(address " ADDRESS_TYPE ", type TEXT, size INTEGER, retained INTEGER, "
    "refcount INTEGER, " DERIVED_COLUMN_DECLARATIONS ")";

enum object_column {
    COLUMN_ADDRESS,
    COLUMN_TYPE,
    COLUMN_SIZE,
    COLUMN_RETAINED,
    COLUMN_REFCOUNT,
    COLUMN_FIRST_DERIVED,
};

/* A plan is a sum of these. The arguments of filter() are in the same order. */
enum {
    BY_ADDRESS = 1 << 0,
    FROM_ADDRESS = 1 << 1,
    TO_ADDRESS = 1 << 2,
    BY_TYPE = 1 << 3,
    BY_TYPE_LIKE = 1 << 4,
    BY_TYPE_GLOB = 1 << 5,
    DESCENDING = 1 << 6,
    GROUPED_SHIFT = 7, /* the rest is the column that orders the rows, or 0 */
};

struct objects_table {
    struct sql_table base;
    struct type_index types;
};

struct cursor {
    struct id_cursor ids;
    struct query_state *state;
    struct type_index *types;
    struct heap_object found; /* the row's object, if it has the row's id */
    struct type_selection selection;

    /* If the rows are grouped: */
    int grouped_column;
    struct grouping grouping;
    const struct sorted_group *sorted;
    uint32_t position;
    uint32_t count;
};

static void free_table(struct sql_table *table)
{
    type_index_free(&((struct objects_table *)table)->types);
}

static void free_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    type_selection_free(&cursor->selection);
    grouping_free(&cursor->grouping);
}

static int plan_types(sqlite3_index_info *plan)
{
    struct sqlite3_index_constraint_usage *equal =
        sql_table_use(plan, COLUMN_TYPE, SQLITE_INDEX_CONSTRAINT_EQ, SQLITE_INDEX_CONSTRAINT_IS);
    if (equal) {
        equal->omit = true;
        return BY_TYPE;
    }
    if (sql_table_use(plan, COLUMN_TYPE, SQLITE_INDEX_CONSTRAINT_LIKE, 0))
        return BY_TYPE_LIKE;
    return sql_table_use(plan, COLUMN_TYPE, SQLITE_INDEX_CONSTRAINT_GLOB, 0) ? BY_TYPE_GLOB : 0;
}

static int choose_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table;
    double rows = ESTIMATED_OBJECTS;
    if (sql_table_use(plan, COLUMN_ADDRESS, SQLITE_INDEX_CONSTRAINT_EQ,
                      SQLITE_INDEX_CONSTRAINT_IS)) {
        plan->idxNum = BY_ADDRESS;
        plan->idxFlags = SQLITE_INDEX_SCAN_UNIQUE;
        plan->estimatedCost = 1;
        plan->estimatedRows = 1;
        return SQLITE_OK;
    }
    if (sql_table_use(plan, COLUMN_ADDRESS, SQLITE_INDEX_CONSTRAINT_GE, SQLITE_INDEX_CONSTRAINT_GT))
        plan->idxNum |= FROM_ADDRESS, rows /= 4;
    if (sql_table_use(plan, COLUMN_ADDRESS, SQLITE_INDEX_CONSTRAINT_LE, SQLITE_INDEX_CONSTRAINT_LT))
        plan->idxNum |= TO_ADDRESS, rows /= 4;
    int by_type = plan_types(plan);
    plan->idxNum |= by_type;
    rows /= by_type == BY_TYPE ? 100 : by_type ? 20 : 1;
    plan->estimatedCost = rows;
    plan->estimatedRows = (sqlite3_int64)rows;

    /* SQLite gives a GROUP BY the direction of the ORDER BY, even one of another column. */
    const struct sqlite3_index_orderby *order = plan->nOrderBy == 1 ? plan->aOrderBy : NULL;
    bool is_grouped =
        order && (order->iColumn == COLUMN_TYPE || order->iColumn >= COLUMN_FIRST_DERIVED);
    plan->orderByConsumed =
        is_grouped || (order && order->iColumn == COLUMN_ADDRESS && !order->desc);
    if (is_grouped)
        plan->idxNum |= order->iColumn << GROUPED_SHIFT | (order->desc ? DESCENDING : 0);
    return SQLITE_OK;
}

/* Returns the id of the first object at or above the address, or one more than the last id. */
static object_id first_id_from(const struct object_set *objects, int64_t address)
{
    object_id low = 1;
    for (object_id high = objects->count + 1; low < high;) {
        object_id middle = low + (high - low) / 2;
        if ((int64_t)object_set_address(objects, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool limit_addresses(struct cursor *cursor, int plan, sqlite3_value ***argument)
{
    const struct object_set *objects = cursor->state->heap->objects;
    cursor->ids.id = 1;
    cursor->ids.end = objects->count + 1;
    for (int flag = BY_ADDRESS; flag <= TO_ADDRESS; flag <<= 1) {
        address_t address = 0;
        if (!(plan & flag))
            continue;
        sqlite3_value *given = *(*argument)++;
        if (!sql_table_read_address(given, &address))
            return false;
        if (flag == BY_ADDRESS) {
            cursor->ids.id = object_set_id(objects, address);
            cursor->ids.end = cursor->ids.id ? cursor->ids.id + 1 : 0;
        } else if (libsqlite.sqlite3_value_type(given) == SQLITE_INTEGER) {
            object_id first = first_id_from(objects, (int64_t)address);
            if (flag == FROM_ADDRESS)
                cursor->ids.id = first;
            else
                cursor->ids.end = (object_id)min_u64(cursor->ids.end, first + 1);
        }
    }
    return true;
}

static bool is_equal(const char *pattern, const char *name)
{
    return pattern && strcmp(pattern, name) == 0;
}

static bool is_like(const char *pattern, const char *name)
{
    return pattern && libsqlite.sqlite3_strlike(pattern, name, 0) == 0;
}

static bool matches_glob(const char *pattern, const char *name)
{
    return pattern && libsqlite.sqlite3_strglob(pattern, name) == 0;
}

static bool limit_types(struct cursor *cursor, int plan, sqlite3_value **argument)
{
    struct sql_value pattern;
    name_test *matches = plan & BY_TYPE        ? is_equal
                         : plan & BY_TYPE_LIKE ? is_like
                         : plan & BY_TYPE_GLOB ? matches_glob
                                               : NULL;
    if (!matches)
        return true;
    if (!sqlite_read(*argument, &pattern) ||
        !type_selection_make(cursor->types, matches, pattern.bytes, &cursor->selection))
        return false;
    struct text *note = &cursor->state->type_note;
    if (matches == is_equal && pattern.bytes && !cursor->selection.tag_count && !note->length)
        type_index_suggest(cursor->types, pattern.bytes, note);
    return text_check(note);
}

static bool seek(struct cursor *cursor)
{
    return !cursor->selection.has_class ||
           type_selection_seek(cursor->types, &cursor->selection, &cursor->ids.id, cursor->ids.end);
}

static void seek_in_groups(struct cursor *cursor)
{
    if (cursor->position == cursor->count) {
        cursor->ids.id = cursor->ids.end;
        return;
    }
    cursor->ids.id = cursor->grouping.ids[cursor->position];
    while (cursor->sorted->group->end <= cursor->position)
        cursor->sorted++;
}

static const struct derived_column *derived_column(const struct cursor *cursor, int column)
{
    return &cursor->state->derived->all[column - COLUMN_FIRST_DERIVED];
}

static bool group_rows(struct cursor *cursor, bool descends)
{
    CLEANUP(vector_free) id_list ids = {0};
    while (cursor->ids.id < cursor->ids.end) {
        if (!vector_push(&ids, cursor->ids.id++) || !seek(cursor))
            return false;
    }
    grouping_free(&cursor->grouping);
    cursor->grouping.descends = descends;
    const struct derived_column by_type = {
        {{.function = sql_function_find("type", strlen("type"))}}, 1};
    const struct derived_column *column = cursor->grouped_column == COLUMN_TYPE
                                              ? &by_type
                                              : derived_column(cursor, cursor->grouped_column);
    if (!grouping_make(cursor->state, column, &ids, &cursor->grouping))
        return false;
    cursor->sorted = cursor->grouping.groups.items;
    cursor->position = 0;
    cursor->count = (uint32_t)ids.count;
    seek_in_groups(cursor);
    return true;
}

static int filter(sqlite3_vtab_cursor *base, int plan, const char *name, int count,
                  sqlite3_value **arguments)
{
    (void)name, (void)count;
    struct cursor *cursor = (struct cursor *)base;
    struct objects_table *table = (struct objects_table *)base->pVtab;
    cursor->state = table->base.state;
    cursor->types = &table->types;
    cursor->grouped_column = plan >> GROUPED_SHIFT;
    return query_status(cursor->state,
                        type_index_start(cursor->types, cursor->state->heap) &&
                            limit_addresses(cursor, plan, &arguments) &&
                            limit_types(cursor, plan, arguments) && seek(cursor) &&
                            (!cursor->grouped_column || group_rows(cursor, plan & DESCENDING)));
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    if (cursor->grouped_column) {
        cursor->position++;
        seek_in_groups(cursor);
        return SQLITE_OK;
    }
    cursor->ids.id++;
    return query_status(cursor->state, seek(cursor));
}

/* Reads a column that needs the row's object. */
static bool read_object_column(struct cursor *cursor, int column, sqlite3_context *context)
{
    struct heap *heap = cursor->state->heap;
    const struct heap_object *found = &cursor->found;
    struct sql_value value = {0};
    uint64_t size = 0;
    if (found->id != cursor->ids.id && !heap_object_by_id(heap, cursor->ids.id, &cursor->found))
        return false;
    if (column == COLUMN_TYPE) {
        sqlite_return_kept(context, type_index_name(cursor->types, found));
        return true;
    }
    if (column == COLUMN_ADDRESS) {
        value = sql_address(found->object.address);
    } else if (column == COLUMN_SIZE) {
        if (!size_of_object(heap->workers, found, &size))
            return false;
        value = sql_integer((int64_t)size);
    } else if (column == COLUMN_REFCOUNT) {
        struct refcount refcount = heap_refcount(heap->python, found);
        value = refcount.immortal ? value : sql_integer(refcount.count);
    } else if (!derived_column_evaluate(derived_column(cursor, column), cursor->state->evaluators,
                                        found->object.address, &value)) {
        return false;
    }
    sqlite_return(context, &value);
    return true;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    struct cursor *cursor = (struct cursor *)base;
    if (column && column == cursor->grouped_column) {
        sqlite_return(context, &cursor->sorted->group->value);
        return SQLITE_OK;
    }
    if (column == COLUMN_RETAINED)
        return id_cursor_read_retained(&cursor->ids, context);
    return query_status(cursor->state, read_object_column(cursor, column, context));
}

const struct table_definition objects_table = {
    .name = "objects",
    .declaration = declaration,
    .table_size = sizeof(struct objects_table),
    .cursor_size = sizeof(struct cursor),
    .free_table = free_table,
    .free_cursor = free_cursor,
    .module = {.xBestIndex = choose_plan,
               .xFilter = filter,
               .xNext = next_row,
               .xEof = id_cursor_has_ended,
               .xColumn = read_column,
               .xRowid = id_cursor_read_row_id},
};
