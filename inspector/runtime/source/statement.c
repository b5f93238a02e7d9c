#include "runtime/source/statement.h"

#include "object/identifier.h"

#define DIGITS "0123456789"
#define STRING_PREFIXES "bBfFrRtTuU"

enum {
    MAX_TOKENS = 1 << 13 /* a longer statement is a generated table */
};

struct scanner {
    const struct source_file *file;
    int line;
    const char *next;
    unsigned depth;
    bool has_failed;
};

static void take_next_line(struct scanner *scanner)
{
    scanner->has_failed |= (size_t)scanner->line == scanner->file->line_count;
    scanner->next = scanner->has_failed ? "" : scanner->file->lines[scanner->line++];
}

/* From 3.12 a field in braces may hold the string's own quote, and line ends. */
static void skip_string(struct scanner *scanner, bool has_fields)
{
    const char *quote = scanner->next;
    size_t width = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    unsigned braces = 0;
    scanner->next += width;
    while (!scanner->has_failed && (braces || strncmp(scanner->next, quote, width) != 0)) {
        const char *at = scanner->next++;
        if (!at[0] || (at[0] == '\\' && !at[1])) {
            scanner->has_failed = !at[0] && width == 1 && !braces;
            take_next_line(scanner);
        } else if (at[0] == '\\' ? at[1] != '{' && at[1] != '}'
                                 : at[0] == '{' && at[1] == '{' && !braces) {
            scanner->next++;
        } else if (has_fields && at[0] == '{') {
            braces++;
        } else if (braces && at[0] == '}') {
            braces--;
        }
    }
    scanner->next += scanner->has_failed ? 0 : width;
}

/* What follows the decimal part, as in 0xff or 2j, reads as a name. */
static void skip_number(struct scanner *scanner)
{
    const char *next = scanner->next + strspn(scanner->next, DIGITS "_");
    if (*next == '.')
        next += 1 + strspn(next + 1, DIGITS "_");
    if ((*next == 'e' || *next == 'E') && (next[1] == '+' || next[1] == '-'))
        next += 2 + strspn(next + 2, DIGITS "_");
    scanner->next = next + identifier_length(next);
}

static enum token_kind skip_token(struct scanner *scanner)
{
    const char *start = scanner->next;
    size_t length = identifier_length(start);
    if (length <= 2 && strspn(start, STRING_PREFIXES) == length &&
        (start[length] == '"' || start[length] == '\'')) {
        bool has_fields = strcspn(start, "fFtT\"'") < length;
        scanner->next += length;
        skip_string(scanner, has_fields);
        return has_fields ? TOKEN_FORMAT : TOKEN_STRING;
    }
    if (strspn(start + (*start == '.'), DIGITS)) {
        skip_number(scanner);
        return TOKEN_NUMBER;
    }
    scanner->next += length ? length : 1;
    return length ? TOKEN_NAME : TOKEN_SIGN;
}

static bool scan_statement(struct scanner *scanner, struct statement *statement)
{
    take_next_line(scanner);
    statement->tokens.count = 0;
    statement->first_line = scanner->line;
    while (!scanner->has_failed) {
        scanner->next += strspn(scanner->next, " \t\f");
        char first = *scanner->next;
        bool ends_line = !first || first == '#';
        if (ends_line && !scanner->depth)
            break;
        if (ends_line || first == '\\') {
            take_next_line(scanner);
            continue;
        }
        scanner->depth -= scanner->depth && strchr(")]}", first);
        struct token token = {.start = scanner->next, .depth = scanner->depth};
        token.kind = skip_token(scanner);
        token.end = scanner->next;
        scanner->depth += strchr("([{", first) != NULL;
        if (!vector_push(&statement->tokens, token))
            return false;
        scanner->has_failed |= statement->tokens.count == MAX_TOKENS;
    }
    statement->last_line = scanner->line;
    statement->is_whole = !scanner->has_failed;
    return true;
}

bool statement_read(const struct source_file *file, int from, int line, struct statement *statement)
{
    struct scanner scanner = {.file = file, .line = from - 1};
    do {
        if (!scan_statement(&scanner, statement))
            return false;
    } while (statement->is_whole && statement->last_line < line);
    return true;
}
