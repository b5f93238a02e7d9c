#include "heap/query/database.h"

#include "heap/query/blocks_table.h"
#include "heap/query/derived.h"
#include "heap/query/objects_table.h"
#include "heap/query/refs_table.h"
#include "object/attributes/path.h"

enum {
    STEPS_BETWEEN_PROGRESS = 4000, /* of SQLite's virtual machine */
    MEMORY_SHARE = 4,              /* SQLite may use one part in this many of the machine's */
};

/* The user data of a function in SQLite. */
struct binding {
    const struct sql_function *function;
    struct query_state *state;
};

struct database {
    struct query_state state;
    sqlite3 *connection;
    int64_t memory_limit;
    uint64_t address_reads; /* how often the latest statement names objects.address */
    struct arena arena;
};

struct statement {
    struct database *database;
    sqlite3_stmt *compiled;
    const char *text;
    struct derived_columns derived;
    struct result_column *columns;
    struct sql_value *row;
    size_t column_count;
    struct arena arena;
};

static bool fail_read_only(void)
{
    return fail(ERROR_USAGE, "a query can only read the heap; write a SELECT, with WITH in place "
                             "of a temporary table");
}

/* Sets the error after SQLite has failed, perhaps because one of our callbacks did. */
static bool fail_in_sqlite(struct database *database)
{
    struct error failure = database->state.failure;
    int code = libsqlite.sqlite3_errcode(database->connection);
    const char *message = libsqlite.sqlite3_errmsg(database->connection);
    database->state.failure.code = ERROR_NONE;
    if (failure.code)
        return fail_again(&failure);
    if (code == SQLITE_NOMEM)
        return fail_no_memory();
    if (strstr(message, "no such table") || strstr(message, "no such column"))
        return fail(ERROR_USAGE,
                    "%s; the tables are " OBJECTS_COLUMNS ", " REFS_COLUMNS " and " BLOCKS_COLUMNS,
                    message);
    return fail(ERROR_USAGE, "%s; `obhead help query` lists the tables and functions", message);
}

/* A statement that writes is refused once it is compiled. These act sooner, or write unnoticed. */
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)schema, (void)view;
    struct database *database = context;
    bool is_allowed = action != SQLITE_ATTACH && action != SQLITE_DETACH;
    if (action == SQLITE_READ)
        database->address_reads += strcmp(first, "objects") == 0 && strcmp(second, "address") == 0;
    else if (action == SQLITE_PRAGMA)
        is_allowed = strcasecmp(first, "table_info") == 0;
    else if (action == SQLITE_FUNCTION)
        is_allowed = strcmp(second, "load_extension") != 0 && strcmp(second, "fts3_tokenizer") != 0;
    return query_status(&database->state, is_allowed || fail_read_only()) ? SQLITE_DENY : SQLITE_OK;
}

/* Sorts stay in memory, where one without an end would take the target's share too. */
static int check_progress(void *context)
{
    struct database *database = context;
    return query_status(&database->state,
                        query_may_continue(&database->state) &&
                            (libsqlite.sqlite3_memory_used() <= database->memory_limit ||
                             fail(ERROR_UNSUPPORTED,
                                  "the query needs more than a quarter of this machine's memory; "
                                  "narrow it with WHERE or LIMIT")));
}

static void call_function(sqlite3_context *context, int count, sqlite3_value **given)
{
    const struct binding *binding = libsqlite.sqlite3_user_data(context);
    struct sql_value arguments[MAX_SQL_ARGUMENTS];
    struct sql_value result;
    bool is_read = true;
    for (int i = 0; i < count; i++)
        is_read = is_read && sqlite_read(given[i], &arguments[i]);
    if (is_read &&
        sql_function_call(binding->function, binding->state->evaluators, arguments, &result))
        sqlite_return(context, &result);
    else
        libsqlite.sqlite3_result_error_code(context, query_status(binding->state, false));
}

static bool add_functions(struct database *database)
{
    for (const struct sql_function *function = sql_functions; function->name; function++) {
        struct binding *binding = arena_copy(
            &database->arena, &(struct binding){function, &database->state}, sizeof *binding);
        if (!binding)
            return false;
        if (libsqlite.sqlite3_create_function(
                database->connection, function->name, function->argument_count,
                SQLITE_UTF8 | SQLITE_DETERMINISTIC, binding, call_function, NULL, NULL))
            return fail_in_sqlite(database);
    }
    return true;
}

static bool connect_database(struct database *database)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY | SQLITE_OPEN_NOMUTEX;
    if (libsqlite.sqlite3_open_v2(":memory:", &database->connection, flags, NULL))
        return fail_in_sqlite(database);
    sqlite3 *connection = database->connection;
    libsqlite.sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    /* A large sort would otherwise go to a temporary file. */
    if (libsqlite.sqlite3_exec(connection, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) ||
        sql_table_add(connection, &objects_table, &database->state, &database->arena) ||
        sql_table_add(connection, &refs_table, &database->state, &database->arena) ||
        sql_table_add(connection, &blocks_table, &database->state, &database->arena))
        return fail_in_sqlite(database);
    libsqlite.sqlite3_set_authorizer(connection, authorize, database);
    libsqlite.sqlite3_progress_handler(connection, STEPS_BETWEEN_PROGRESS, check_progress,
                                       database);
    return add_functions(database);
}

struct database *database_open(struct heap_cache *cache, struct object_finder finder)
{
    if (!sqlite_load())
        return NULL;
    struct database *database = aligned_alloc(_Alignof(struct database), sizeof *database);
    if (!database) {
        (void)fail_no_memory();
        return NULL;
    }
    *database = (struct database){
        .state = {.cache = cache, .finder = finder},
        .memory_limit = sysconf(_SC_PHYS_PAGES) / MEMORY_SHARE * sysconf(_SC_PAGESIZE),
    };
    if (connect_database(database))
        return database;
    database_close(database);
    return NULL;
}

void database_close(struct database *database)
{
    if (!database)
        return;
    libsqlite.sqlite3_close(database->connection);
    query_state_free(&database->state);
    arena_free(&database->arena);
    free(database);
}

bool database_has_statement(const struct database *database, const char *sql)
{
    (void)database;
    return libsqlite.sqlite3_complete(sql);
}

bool database_take_note(struct database *database, struct text *note)
{
    struct text *type_note = &database->state.type_note;
    if (type_note->length) {
        text_append(note, type_note->bytes);
        text_truncate(type_note, 0);
        return true;
    }
    address_t example = 0;
    const char *name = query_take_missed_attribute(&database->state, &example);
    if (!name)
        return false;
    SCOPED_TEXT(path);
    struct path_end end;
    text_printf(&path, ADDRESS, example);
    size_t start = path.length;
    text_printf(&path, ".%s", name);
    text_printf(note, "attr() found '%s' in no object", name);
    if (text_check(&path) &&
        !path_follow(database->state.heap->python, example, path.bytes, start, &end))
        text_printf(note, ": %s", error_last()->message);
    return true;
}

/* Returns the length of the function's name if the text of a result column is one call, or 0. */
static size_t called_name_length(const char *text)
{
    size_t length = identifier_length(text);
    const char *end = text + length;
    for (int depth = 0; *end && (depth += (*end == '(') - (*end == ')'));)
        end++;
    return strcmp(end, ")") == 0 ? length : 0;
}

static bool is_address_call(const char *text)
{
    const struct sql_function *function = sql_function_find(text, called_name_length(text));
    return function && function->gives_address;
}

/* Whether one of the words, which end with NULL, is in the first `length` bytes of the SQL. */
static bool mentions(const char *sql, size_t length, const char *const *words)
{
    for (size_t at = 0, step = 0; at < length; at += max_u64(step, 1)) {
        step = identifier_length(sql + at);
        for (const char *const *word = words; *word; word++) {
            if (step == strlen(*word) && strncasecmp(sql + at, *word, step) == 0)
                return true;
        }
    }
    return false;
}

/*
 * SQLite does not say what a computed column is made from, so it may be made from anything that the
 * statement mentions. In a compound statement, even a table's column may get rows from elsewhere.
 */
static void find_values(struct result_column *column, const char *sql, bool is_table_column)
{
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
    size_t length = strlen(sql);
    bool is_valueless_call = mentions(column->name, called_name_length(column->name),
                                      WORDS("count", "len", "object", "owner", "path", "type"));
    if ((is_table_column || is_valueless_call) && !mentions(sql, length, WORDS("union", "values")))
        return;
    column->may_count_values = mentions(sql, length, WORDS("value", "repr", "attr", "item"));
    column->may_quote_values =
        column->may_count_values || mentions(sql, length, WORDS("path", "via"));
#undef WORDS
}

static bool describe_columns(struct statement *statement)
{
    size_t count = statement->column_count;
    if (!(statement->columns = arena_alloc(&statement->arena, count, sizeof *statement->columns)) ||
        !(statement->row = arena_alloc(&statement->arena, count, sizeof *statement->row)))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct result_column *column = &statement->columns[i];
        const char *type = libsqlite.sqlite3_column_decltype(statement->compiled, (int)i);
        if (!(column->name = libsqlite.sqlite3_column_name(statement->compiled, (int)i)))
            return fail_no_memory();
        column->is_address = type ? strcmp(type, ADDRESS_TYPE) == 0 : is_address_call(column->name);
        find_values(column, statement_text(statement), type);
        if (!arena_keep(&statement->arena, &column->name))
            return false;
    }
    return true;
}

/* SQLite's own count of names shows whether each replaced `address` was the table's column. */
static bool use_derived_columns(struct statement *statement, uint64_t address_reads)
{
    struct database *database = statement->database;
    sqlite3_stmt *faster = NULL;
    SCOPED_TEXT(rewritten);
    if (!derived_columns_find(statement->text, &statement->derived, &rewritten))
        return false;
    if (!rewritten.length)
        return true;
    database->address_reads = 0;
    libsqlite.sqlite3_prepare_v2(database->connection, rewritten.bytes, -1, &faster, NULL);
    bool is_same =
        faster && database->address_reads + statement->derived.use_count == address_reads;
    libsqlite.sqlite3_finalize(is_same ? statement->compiled : faster);
    if (is_same)
        statement->compiled = faster;
    return true;
}

static bool complete_statement(struct statement *statement, const char *start, const char *end)
{
    start += strspn(start, " \t\n\r");
    statement->column_count = (size_t)libsqlite.sqlite3_column_count(statement->compiled);
    if (!statement->column_count || !libsqlite.sqlite3_stmt_readonly(statement->compiled))
        return fail_read_only();
    return (statement->text = arena_copy(&statement->arena, start, (size_t)(end - start))) &&
           describe_columns(statement) &&
           use_derived_columns(statement, statement->database->address_reads);
}

bool statement_prepare(struct database *database, const char **sql, struct statement **statement)
{
    const char *start = NULL;
    sqlite3_stmt *compiled = NULL;
    *statement = NULL;
    while (!compiled && **sql) {
        start = *sql;
        database->address_reads = 0;
        if (libsqlite.sqlite3_prepare_v2(database->connection, start, -1, &compiled, sql))
            return fail_in_sqlite(database);
    }
    if (!compiled)
        return true;
    struct statement *made = allocate_zeroed(sizeof *made);
    if (!made) {
        libsqlite.sqlite3_finalize(compiled);
        return false;
    }
    *made = (struct statement){.database = database, .compiled = compiled};
    if (complete_statement(made, start, *sql))
        *statement = made;
    else
        statement_destroy(made);
    return *statement;
}

void statement_destroy(struct statement *statement)
{
    if (!statement)
        return;
    libsqlite.sqlite3_finalize(statement->compiled);
    arena_free(&statement->derived.arena);
    arena_free(&statement->arena);
    free(statement);
}

struct result_columns statement_columns(const struct statement *statement)
{
    return (struct result_columns){statement->columns, statement->column_count};
}

const char *statement_text(const struct statement *statement)
{
    return statement->text;
}

bool statement_next(struct statement *statement, const struct sql_value **row)
{
    struct database *database = statement->database;
    *row = NULL;
    database->state.derived = &statement->derived;
    if (!database->state.heap && !query_state_start(&database->state))
        return false;
    int status = libsqlite.sqlite3_step(statement->compiled);
    if (status != SQLITE_ROW)
        return status == SQLITE_DONE || fail_in_sqlite(database);
    for (size_t i = 0; i < statement->column_count; i++) {
        if (!sqlite_read(libsqlite.sqlite3_column_value(statement->compiled, (int)i),
                         &statement->row[i]))
            return false;
    }
    *row = statement->row;
    return true;
}
