/* The `query` command: runs SQL statements on the heap, from its argument or standard input. */
#include "command/heap/query_rows.h"
#include "command/operand.h"
#include "command/session.h"

#include <errno.h>

enum {
    MAX_INPUT_BYTES = 16 << 20
};

typedef VECTOR(struct statement *) statement_list;

static void statement_list_free(statement_list *statements)
{
    vector_for_each (statement, statements)
        statement_destroy(*statement);
    vector_free(statements);
}

/* Compiles all statements first, so that a mistake in the last costs no wait. */
static bool prepare_all(struct database *database, const char *sql, statement_list *statements)
{
    for (struct statement *statement = NULL;;) {
        if (!vector_reserve(statements, statements->count + 1) ||
            !statement_prepare(database, &sql, &statement))
            return false;
        if (!statement)
            return true;
        statements->items[statements->count++] = statement;
    }
}

static bool answer_several(struct request *request, struct database *database,
                           const statement_list *statements)
{
    struct report *report = request->report;
    bool is_answered = true;
    report_list (report, "results")
        for (size_t i = 0; is_answered && i < statements->count; i++)
            report_record (report, NULL) {
                report_string(report, "sql", statement_text(statements->items[i]));
                report_paragraph(report);
                report_sentence(report, STYLE_FAINT, "{sql:lines}");
                is_answered = query_rows_report(request, database, statements->items[i]);
            }
    return is_answered;
}

static bool answer(struct request *request, struct database *database, const char *sql)
{
    CLEANUP(statement_list_free) statement_list statements = {0};
    if (!prepare_all(database, sql, &statements))
        return false;
    if (!statements.count)
        return fail(ERROR_USAGE, "no SQL was given; write a statement such as \"SELECT type, "
                                 "count(*) FROM objects GROUP BY type\", or pipe some in");
    return statements.count == 1 ? query_rows_report(request, database, statements.items[0])
                                 : answer_several(request, database, &statements);
}

/* Appends what one read() gives, which on a terminal is a line. */
static bool read_more(const struct request *request, struct text *input, bool *has_ended)
{
    char bytes[4096];
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    if (count < 0)
        return errno == EINTR ? progress_report(&request->session->progress, "reading SQL", 0, 0)
                              : fail(ERROR_SYSTEM,
                                     "cannot read standard input: %s; give the SQL as an argument",
                                     strerror(errno));
    *has_ended = !count;
    text_append_bytes(input, bytes, (size_t)count);
    if (memchr(bytes, '\0', (size_t)count) || input->length > MAX_INPUT_BYTES)
        return fail(ERROR_USAGE, "standard input has a NUL byte or more than 16 MiB; give it SQL");
    return text_check(input);
}

static bool answer_input(struct request *request, struct database *database)
{
    struct text *input = &request->session->input;
    for (bool has_ended = input->length; !has_ended;) {
        if (!read_more(request, input, &has_ended))
            return false;
    }
    return answer(request, database, text_string(input));
}

/* A mistake in typed SQL does not end the command, which would drop the index. */
static bool answer_typed(struct request *request, struct database *database, const char *sql)
{
    struct report *report = request->report;
    CLEANUP(statement_list_free) statement_list statements = {0};
    bool is_answered = prepare_all(database, sql, &statements);
    for (size_t i = 0; is_answered && i < statements.count; i++)
        report_record (report, NULL) {
            is_answered = query_rows_report(request, database, statements.items[i]);
            report_sentence(report, STYLE_PLAIN, is_answered ? "\n" : "");
        }
    if (!is_answered && error_last()->code != ERROR_USAGE && error_last()->code != ERROR_NOT_FOUND)
        return false;
    report_record_if (report, NULL, !is_answered) {
        report_string(report, "error", error_last()->message);
        report_sentence(report, STYLE_WARNING, "{error}\n\n");
    }
    report_show(report);
    return true;
}

static bool converse(struct request *request, struct database *database)
{
    SCOPED_TEXT(typed);
    report_sentence(request->report, STYLE_FAINT,
                    "End each statement with a semicolon. Ctrl-D quits.");
    report_show(request->report);
    for (bool has_ended = false; !has_ended && report_is_open(request->report);) {
        if (!read_more(request, &typed, &has_ended))
            return false;
        if (!typed.length || !(has_ended || database_has_statement(database, typed.bytes)))
            continue;
        if (!answer_typed(request, database, typed.bytes))
            return false;
        text_truncate(&typed, 0);
    }
    return true;
}

static bool follow_operand(void *request, const char *text, struct path_end *end)
{
    return operand_follow(request, text, end);
}

static bool run(struct request *request)
{
    const char *sql = request->argument_count ? request->arguments[0] : "-";
    bool reads_input = strcmp(sql, "-") == 0;
    if (reads_input && request_has_host(request))
        return fail(ERROR_USAGE, "no SQL was given; write it after `obhead query`");
    struct database *database =
        database_open(request->heap_cache, (struct object_finder){follow_operand, request});
    if (!database)
        return false;
    bool is_typed = report_is_summary(request->report) && isatty(STDIN_FILENO);
    bool is_answered = !reads_input ? answer(request, database, sql)
                       : is_typed   ? converse(request, database)
                                    : answer_input(request, database);
    database_close(database);
    return is_answered;
}

const struct command query_command = {
    .name = "query",
    .arguments = {{"SQL", VALUE_SQL, OPTIONAL}},
    .question = "Ask the heap anything, in SQL",
    .help = "Runs SQLite's SELECT on objects(address, type, size, retained, refcount), on native\n"
            "blocks(address, type, size, retained) and on refs(source, target, via, inferred).\n"
            "An address is an integer. attr(address, name), item(address, key), owner(address)\n"
            "and object(OBJECT) give an address, value(address) gives a number or text, and there\n"
            "are repr(), len(), type() and path(). Without SQL, statements are read from standard\n"
            "input, and share one index.",
    .examples = "obhead query 4711 \"SELECT type, count(*) FROM objects GROUP BY 1\"\n"
                "obhead query core.4711 \"SELECT len(object('shop.orders.CACHE'))\"",
    .needs = NEEDS_HEAP,
    .run = run,
};
