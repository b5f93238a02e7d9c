#include "runtime/source/check.h"

#include "object/attributes/literal.h"
#include "object/frames/frame_facts.h"
#include "object/identifier.h"
#include "object/text/real.h"
#include "runtime/source/statement.h"

/* The keywords of all versions, soft ones included. A keyword need not appear in the code. */
#define KEYWORDS                                                                              \
    "False None True _ and as assert async await break case continue del elif else except "   \
    "exec finally for from if import in is lambda lazy match not or pass print raise return " \
    "try while with yield"

/* A statement that starts with one of these is compiled in parts, or with unused names. */
#define DECLARING_WORDS "@ class def global nonlocal type"

struct comparison {
    const struct source_file *file;
    const struct code_summary *summary;
    struct statement statement;
    bool has_argument[UINT8_MAX + 1]; /* among the statement's instructions */
};

/* Whether the text is one of the parts that the separator divides the list into. */
static bool is_listed(const char *list, const char *separator, const char *text, size_t length)
{
    for (size_t part = 0; *list; list += part + (list[part] != '\0')) {
        part = strcspn(list, separator);
        if (part == length && memcmp(list, text, length) == 0)
            return true;
    }
    return false;
}

static size_t length_of(const struct token *token)
{
    return (size_t)(token->end - token->start);
}

static bool is_among(const struct token *token, const char *words)
{
    return is_listed(words, " ", token->start, length_of(token));
}

static bool is_ascii(const char *text, size_t length)
{
    while (length && (uint8_t)text[length - 1] < 0x80)
        length--;
    return !length;
}

/* Whether a token starts or ends at this column. The tokens are in order of their addresses. */
static bool is_at_edge(const struct comparison *comparison, int line, int column, bool is_end)
{
    const struct statement *statement = &comparison->statement;
    if (line < statement->first_line || line > statement->last_line || column < 0)
        return true;
    const char *text = comparison->file->lines[line - 1];
    for (size_t low = 0, high = statement->tokens.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct token *token = &statement->tokens.items[middle];
        ptrdiff_t edge = (is_end ? token->end : token->start) - text;
        if (edge == column)
            return true;
        if (edge < column)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* The compiler's columns may lie inside an f-string, and be off after what is not ASCII. */
static bool has_exact_columns(const struct statement *statement)
{
    vector_for_each (token, &statement->tokens) {
        if (token->kind == TOKEN_FORMAT || !is_ascii(token->start, length_of(token)))
            return false;
    }
    return true;
}

/* From 3.11 each instruction says which tokens it came from. */
static bool columns_fit(const struct comparison *comparison)
{
    struct line_cursor cursor = {.table = &comparison->summary->table};
    if (!has_exact_columns(&comparison->statement))
        return true;
    for (struct instruction_run run; line_table_next(&cursor, &run);) {
        if (run.end_column > 0 && !(is_at_edge(comparison, run.line, run.column, false) &&
                                    is_at_edge(comparison, run.end_line, run.end_column, true)))
            return false;
    }
    return true;
}

/* Python 2's instructions differ in length, so there any byte may be an argument. */
static void note_arguments(struct comparison *comparison)
{
    const struct code_summary *summary = comparison->summary;
    const struct statement *statement = &comparison->statement;
    uint64_t step = summary->table.format == LINES_UNSIGNED_STEPS ? 1 : CODE_UNIT;
    struct line_cursor cursor = {.table = &summary->table};
    for (struct instruction_run run; line_table_next(&cursor, &run);) {
        if (run.line < statement->first_line || run.line > statement->last_line)
            continue;
        for (uint64_t at = run.start + 1; at < min_u64(run.end, summary->bytecode_size); at += step)
            comparison->has_argument[summary->bytecode[at]] = true;
    }
}

/* Before 3.11 an argument is a plain index, which also shows whether this statement uses a word. */
static bool code_uses(const struct comparison *comparison, const char *separator, const char *text,
                      size_t length)
{
    const struct code_summary *summary = comparison->summary;
    for (size_t i = 0; i < summary->word_count; i++) {
        const struct code_word *word = &summary->words[i];
        if ((summary->table.format == LINES_LOCATIONS ||
             comparison->has_argument[word->argument]) &&
            is_listed(word->text, separator, text, length))
            return true;
    }
    return false;
}

/* The compiler mangles private names, and normalises those that are not ASCII. */
static bool name_fits(const struct comparison *comparison, const struct token *token)
{
    size_t length = length_of(token);
    return is_among(token, KEYWORDS) || strncmp(token->start, "__", 2) == 0 ||
           !is_ascii(token->start, length) || code_uses(comparison, ".", token->start, length);
}

/* Whether the nearest brackets around the token are parentheses that do not belong to a call. */
static bool is_in_group(const struct statement *statement, const struct token *token)
{
    const struct token *opener = token;
    while (token->depth && opener->depth >= token->depth)
        opener--;
    bool is_call = opener > statement->tokens.items && opener[-1].kind == TOKEN_NAME &&
                   !is_among(opener - 1, KEYWORDS);
    return is_among(opener, "(") && !is_call;
}

/* A literal with an operator beside it or its group may have been folded into another constant. */
static bool is_lone_constant(const struct statement *statement, const struct token *token)
{
    const struct token *first = statement->tokens.items;
    const struct token *next = token + 1;
    if (token == first)
        return false;
    bool follows_name = token - 1 > first && token[-2].kind == TOKEN_NAME;
    return is_among(token - 1, follows_name ? "( , = [ < >" : "( , =") &&
           (next == first + statement->tokens.count || is_among(next, ") ] ,") ||
            (is_among(next, ":") && !next->depth)) &&
           !is_in_group(statement, token);
}

/* Formats a literal, but leaves `out` empty for one that Python versions read differently. */
static void format_literal(const struct token *token, struct text *out)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct literal literal;
    const char *next = token->start;
    size_t length = length_of(token);
    bool is_octal = next[0] == '0' && next[1] >= '0' && next[1] <= '9';
    if (length > MAX_WORD_LENGTH || is_octal || memchr(next, '\\', length) ||
        !is_ascii(next, length) || !literal_parse(&next, &arena, &literal) || next < token->end)
        return;
    if (literal.kind == LITERAL_REAL)
        real_append(out, literal.real, REAL_WITH_POINT);
    else if (literal.kind != LITERAL_INTEGER || literal.real < (double)INT64_MAX)
        text_append(out, literal.text);
}

/* From 3.14 an int below 256 is an instruction's argument, and not a constant. */
static bool literal_fits(const struct comparison *comparison, const struct token *token)
{
    SCOPED_TEXT(text);
    char *end = NULL;
    if (is_lone_constant(&comparison->statement, token))
        format_literal(token, &text);
    uint64_t number = strtoull(text_string(&text), &end, 10);
    return !text.length || code_uses(comparison, "", text.bytes, text.length) ||
           (!*end && number <= UINT8_MAX && comparison->has_argument[number]);
}

/* An annotation, after a colon, is not compiled, and the name that it annotates may not be. */
static bool words_fit(struct comparison *comparison)
{
    const struct statement *statement = &comparison->statement;
    bool is_annotation = statement->tokens.count > 1 && is_among(statement->tokens.items + 1, ":");
    note_arguments(comparison);
    vector_for_each (token, &statement->tokens) {
        if (!token->depth && is_among(token, ": ="))
            is_annotation = *token->start == ':';
        if (is_annotation || token->kind == TOKEN_SIGN || token->kind == TOKEN_FORMAT)
            continue;
        if (token->kind == TOKEN_NAME ? !name_fits(comparison, token)
                                      : !literal_fits(comparison, token))
            return false;
    }
    return true;
}

static bool statement_fits(struct comparison *comparison)
{
    const struct statement *statement = &comparison->statement;
    const struct token *first = statement->tokens.items;
    if (!statement->is_whole)
        return true;
    if (!statement->tokens.count)
        return statement->first_line == 1; /* where an empty module returns */
    if (statement->tokens.count > 1 && is_among(first, "async"))
        first++;
    return is_among(first, DECLARING_WORDS) ||
           (columns_fit(comparison) && (!comparison->summary->words || words_fit(comparison)));
}

static bool starts_function(const char *line, const char *function)
{
    return line && (line[strspn(line, " \t\f")] == '@' || strstr(line, function));
}

/* Lambdas, comprehensions and generated functions are only parts of statements, so they pass. */
bool source_check(struct source_file *file, const char *function,
                  const struct code_summary *summary, int line)
{
    bool is_module = strcmp(function, "<module>") == 0;
    bool is_named = !function[identifier_length(function)] && strcmp(function, "__annotate__") != 0;
    int start = is_module ? 1 : summary->table.first_line;
    if (!file->line_count || !summary->bytecode || !(is_module || is_named))
        return true;
    if ((is_named && !starts_function(source_text(file, start), function)) ||
        (line > 0 && !source_text(file, line)))
        file->has_changed = true;
    /* A function that has not started yet is at its first line, which is its caller's code. */
    if (file->has_changed || line < start + is_named)
        return true;

    struct comparison comparison = {.file = file, .summary = summary};
    bool was_read = statement_read(file, start, line, &comparison.statement);
    file->has_changed = was_read && !statement_fits(&comparison);
    vector_free(&comparison.statement.tokens);
    return was_read;
}
