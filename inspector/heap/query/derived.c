#include "heap/query/derived.h"

#include "object/identifier.h"

#include <ctype.h>

enum {
    MAX_INDEX_DIGITS = 18 /* these always fit in 64 bits */
};

struct token {
    const char *start;
    size_t length; /* 0 at the end */
};

static const char *skip_past(const char *text, const char *closer)
{
    const char *found = strstr(text, closer);
    return found ? found + strlen(closer) : text + strlen(text);
}

static const char *skip_blanks_and_comments(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\n\f\r");
        if (strncmp(text, "--", 2) != 0 && strncmp(text, "/*", 2) != 0)
            return text;
        text = skip_past(text + 2, *text == '-' ? "\n" : "*/");
    }
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           character & 0x80;
}

/* A token is a word, a quoted string or name, or one other character. SQLite has accepted the
 * statement, so each quote is closed. A doubled quote ends one token and starts the next. */
static struct token next_token(const char **text)
{
    const char *start = skip_blanks_and_comments(*text);
    const char *end = start;
    if (*start && strchr("'\"`[", *start))
        end = skip_past(start + 1, *start == '[' ? "]" : (char[]){*start, '\0'});
    else if (*start && !is_in_word(*end++))
        end = start + 1;
    else
        while (is_in_word(*end))
            end++;
    *text = end;
    return (struct token){start, (size_t)(end - start)};
}

static bool token_is(struct token token, const char *word)
{
    return token.length == strlen(word) && strncasecmp(token.start, word, token.length) == 0;
}

static bool take(const char **text, const char *word)
{
    const char *rest = *text;
    if (!token_is(next_token(&rest), word))
        return false;
    *text = rest;
    return true;
}

struct parser {
    const char *next;
    struct arena *arena;
    struct token table; /* what stands before ".address", if anything */
    struct derived_column column;
};

static bool parse_literal(struct parser *parser, struct sql_value *value)
{
    struct token token = next_token(&parser->next);
    if (*token.start == '\'') {
        const char *bytes = arena_copy(parser->arena, token.start + 1, token.length - 2);
        *value = (struct sql_value){SQL_TEXT, .bytes = bytes, token.length - 2};
        return bytes;
    }
    *value = sql_integer(strtoll(token.start, NULL, 10));
    return token.length <= MAX_INDEX_DIGITS && strspn(token.start, "0123456789") == token.length;
}

static bool parse_expression(struct parser *parser, unsigned depth)
{
    struct token name = next_token(&parser->next);
    if (take(&parser->next, ".")) {
        parser->table = name;
        return take(&parser->next, "address");
    }
    if (token_is(name, "address"))
        return true;
    struct derived_call call = {.function = sql_function_find(name.start, name.length)};
    if (!call.function || call.function->is_serial || depth == MAX_DERIVED_CALLS ||
        !take(&parser->next, "(") || !parse_expression(parser, depth + 1))
        return false;
    if (call.function->argument_count > 1 &&
        !(take(&parser->next, ",") && parse_literal(parser, &call.second)))
        return false;
    parser->column.calls[parser->column.call_count++] = call;
    return take(&parser->next, ")");
}

static bool are_same(const struct derived_column *one, const struct derived_column *other)
{
    for (size_t i = 0; i < MAX_DERIVED_CALLS; i++) {
        const struct sql_value *first = &one->calls[i].second;
        const struct sql_value *second = &other->calls[i].second;
        if (one->calls[i].function != other->calls[i].function || first->kind != second->kind ||
            first->integer != second->integer ||
            (first->kind == SQL_TEXT && strcmp(first->bytes, second->bytes) != 0))
            return false;
    }
    return true;
}

/* Returns the column's number, or MAX_DERIVED_COLUMNS if there is no room for it. */
static size_t add_column(struct derived_columns *columns, const struct derived_column *column)
{
    size_t number = 0;
    while (number < columns->count && !are_same(&columns->all[number], column))
        number++;
    if (number == columns->count && number < MAX_DERIVED_COLUMNS)
        columns->all[columns->count++] = *column;
    return number;
}

static bool has_group_by(const char *sql)
{
    for (struct token token; (token = next_token(&sql)).length;)
        if (token_is(token, "group"))
            return true;
    return false;
}

bool derived_columns_find(const char *sql, struct derived_columns *columns, struct text *rewritten)
{
    if (!has_group_by(sql))
        return true;
    const char *copied = sql;
    for (struct token token; (token = next_token(&sql)).length;) {
        struct parser parser = {.next = token.start, .arena = &columns->arena};
        if (!parse_expression(&parser, 0) || !parser.column.call_count)
            continue;
        size_t number = add_column(columns, &parser.column);
        if (number == MAX_DERIVED_COLUMNS)
            continue;
        text_append_bytes(rewritten, copied, (size_t)(token.start - copied));
        if (parser.table.length)
            text_printf(rewritten, "%.*s.", (int)parser.table.length, parser.table.start);
        text_printf(rewritten, "`derived %zu` ", number);
        copied = sql = parser.next;
        columns->use_count++;
    }
    if (columns->count)
        text_append(rewritten, copied);
    return text_check(rewritten);
}

bool derived_column_evaluate(const struct derived_column *column, struct evaluator *evaluator,
                             address_t address, struct sql_value *value)
{
    *value = sql_address(address);
    for (const struct derived_call *call = column->calls; call < column->calls + column->call_count;
         call++) {
        const struct sql_value arguments[] = {*value, call->second};
        if (!sql_function_call(call->function, evaluator, arguments, value))
            return false;
    }
    return true;
}
