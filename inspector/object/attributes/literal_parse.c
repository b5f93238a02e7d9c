/* Parses the Python literals that may be keys in a path: numbers, strings and tuples. */
#include "object/attributes/literal.h"
#include "object/integer.h"

#include "base/vector.h"

#include <gmp.h>
#include <locale.h>

enum {
    MAX_TUPLE_NESTING = 32
};

struct parser {
    const char *next;
    struct arena *arena;
    unsigned depth;
};

static bool fail_syntax(const struct parser *parser, const char *expected)
{
    return *parser->next ? fail(ERROR_USAGE, "expected %s at `%.40s`", expected, parser->next)
                         : fail(ERROR_USAGE, "expected %s at the end", expected);
}

static void skip_spaces(struct parser *parser)
{
    parser->next += strspn(parser->next, " \t");
}

static bool take(struct parser *parser, const char *word)
{
    bool found = strncmp(parser->next, word, strlen(word)) == 0;
    parser->next += found ? strlen(word) : 0;
    return found;
}

static bool parse_code(struct parser *parser, size_t most, int base, uint32_t *code)
{
    char digits[9] = {0};
    size_t count =
        min_u64(strspn(parser->next, base == 8 ? "01234567" : "0123456789abcdefABCDEF"), most);
    if (base == 16 && count < most)
        return fail_syntax(parser, "more hex digits");
    memcpy(digits, parser->next, count);
    parser->next += count;
    *code = (uint32_t)strtoul(digits, NULL, base);
    return true;
}

/* Parses the part of an escape that follows the backslash. */
static bool parse_escape(struct parser *parser, bool is_bytes, uint32_t *code)
{
    static const char letters[] = "abfnrtv\\'\"";
    static const char meanings[] = "\a\b\f\n\r\t\v\\'\"";
    const char *letter = *parser->next ? strchr(letters, *parser->next) : NULL;
    *code = '\\';
    if (letter) {
        parser->next++;
        *code = (uint32_t)meanings[letter - letters];
        return true;
    }
    if (*parser->next >= '0' && *parser->next <= '7')
        return parse_code(parser, 3, 8, code);
    if (take(parser, "x"))
        return parse_code(parser, 2, 16, code);
    if (!is_bytes && take(parser, "u"))
        return parse_code(parser, 4, 16, code);
    return is_bytes || !take(parser, "U") || parse_code(parser, 8, 16, code);
}

static bool parse_string(struct parser *parser, bool is_bytes, bool is_raw, struct literal *literal)
{
    SCOPED_TEXT(content);
    char quote = *parser->next++;
    while (*parser->next != quote) {
        uint32_t code = 0;
        if (!*parser->next)
            return fail_syntax(parser, "the closing quote");
        if (is_raw || !take(parser, "\\"))
            text_append_char(&content, *parser->next++);
        else if (!parse_escape(parser, is_bytes, &code))
            return false;
        else if (is_bytes)
            text_append_char(&content, (char)code);
        else
            text_append_code_point(&content, code);
    }
    parser->next++;
    *literal = (struct literal){
        .kind = is_bytes ? LITERAL_BYTES : LITERAL_STRING,
        .text = text_keep(&content, parser->arena),
        .length = content.length,
    };
    return literal->text != NULL;
}

static bool make_integer(struct parser *parser, const mpz_t number, struct literal *literal)
{
    char *decimal = arena_alloc(parser->arena, mpz_sizeinbase(number, 10) + 2, 1);
    if (!decimal)
        return false;
    mpz_get_str(decimal, 10, number);
    *literal = (struct literal){LITERAL_INTEGER, decimal, strlen(decimal), mpz_get_d(number), NULL};
    return true;
}

static bool parse_real(const char *digits, struct literal *literal)
{
    char *end = NULL;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* glibc allocates nothing for "C" */
    *literal = (struct literal){.kind = LITERAL_REAL, .real = strtod_l(digits, &end, plain)};
    freelocale(plain);
    return end != digits && !*end;
}

static bool parse_number(struct parser *parser, struct literal *literal)
{
    SCOPED_TEXT(digits);
    size_t length = strspn(parser->next, "+-0123456789abcdefABCDEFxX._");
    for (size_t i = 0; i < length; i++) {
        if (parser->next[i] != '_')
            text_append_char(&digits, parser->next[i]);
    }
    const char *plain = text_string(&digits);
    bool has_base = strpbrk(plain, "xX") || strncasecmp(plain + (*plain == '-'), "0b", 2) == 0;
    if (!integer_check_room(length))
        return false;

    mpz_t number;
    mpz_init(number);
    bool is_integer = mpz_set_str(number, plain, has_base ? 0 : 10) == 0;
    bool made = !is_integer || make_integer(parser, number, literal);
    mpz_clear(number);
    if (!is_integer && !parse_real(plain, literal))
        return fail_syntax(parser, "a number, a quoted string, a tuple, None, True or False");
    parser->next += length;
    take(parser, "L");
    return made && text_check(&digits);
}

static bool parse_list(struct parser *parser, char closer, struct literal *literal);

static bool parse_bare(struct parser *parser, struct literal *literal)
{
    size_t prefix = strspn(parser->next, "bBuUrR");
    if (prefix <= 2 && (parser->next[prefix] == '\'' || parser->next[prefix] == '"')) {
        bool is_bytes = strcspn(parser->next, "bB") < prefix;
        bool is_raw = strcspn(parser->next, "rR") < prefix;
        parser->next += prefix;
        return parse_string(parser, is_bytes, is_raw, literal);
    }
    if (take(parser, "("))
        return parse_list(parser, ')', literal);

    if (take(parser, "None"))
        *literal = (struct literal){.kind = LITERAL_NONE};
    else if (take(parser, "True"))
        *literal = (struct literal){LITERAL_INTEGER, "1", 1, 1, NULL};
    else if (take(parser, "False"))
        *literal = (struct literal){LITERAL_INTEGER, "0", 1, 0, NULL};
    else
        return parse_number(parser, literal);
    return true;
}

static bool parse_one(struct parser *parser, struct literal *literal)
{
    if (parser->depth >= MAX_TUPLE_NESTING)
        return fail(ERROR_USAGE, "tuples may nest %d deep", MAX_TUPLE_NESTING);
    skip_spaces(parser);
    parser->depth++;
    bool parsed = parse_bare(parser, literal);
    parser->depth--;
    skip_spaces(parser);
    return parsed;
}

static bool parse_list(struct parser *parser, char closer, struct literal *literal)
{
    CLEANUP(vector_free) VECTOR(struct literal) items = {0};
    bool is_open = true; /* at the start, and after a comma */
    for (skip_spaces(parser); is_open && *parser->next != closer; skip_spaces(parser)) {
        if (!parse_one(parser, literal) || !vector_push(&items, *literal))
            return false;
        is_open = take(parser, ",");
    }
    if (*parser->next != closer)
        return fail_syntax(parser, closer == ')' ? "`)`" : "`]`");
    if (!items.count && closer != ')')
        return fail_syntax(parser, "an index or a key");
    parser->next++;
    if (items.count == 1 && !is_open)
        return true;
    *literal = (struct literal){
        .kind = LITERAL_TUPLE,
        .length = items.count,
        .items = arena_copy(parser->arena, items.items, items.count * sizeof *items.items),
    };
    return literal->items != NULL;
}

bool literal_parse(const char **text, struct arena *arena, struct literal *literal)
{
    struct parser parser = {.next = *text, .arena = arena};
    bool parsed = parse_one(&parser, literal);
    *text = parser.next;
    return parsed;
}

bool literal_parse_list(const char **text, char closer, struct arena *arena,
                        struct literal *literal)
{
    struct parser parser = {.next = *text, .arena = arena};
    bool parsed = parse_list(&parser, closer, literal);
    *text = parser.next;
    return parsed;
}
