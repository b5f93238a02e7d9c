#include "command/words.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define BLANKS " \t\n"

static bool is_quote(char character)
{
    return character == '\'' || character == '"';
}

/* Returns the closing quote, or the NUL if there is none. */
static const char *quote_end(const char *quote)
{
    const char *next = quote + 1;
    while (*next && *next != *quote)
        next += next[0] == '\\' && next[1] ? 2 : 1;
    return next;
}

static const char *word_end(const char *word)
{
    size_t depth = 0;
    for (; *word && (depth || !strchr(BLANKS, *word)); word++) {
        if (is_quote(*word) && !*(word = quote_end(word)))
            break;
        if (strchr("([{", *word))
            depth++;
        else if (strchr(")]}", *word) && depth)
            depth--;
    }
    return word;
}

/* Removes enclosing quotes and expands a leading ~/, as a shell does. */
static const char *expand(const char *word, const char *end, struct arena *arena)
{
    const char *equals = *word == '-' ? memchr(word, '=', (size_t)(end - word)) : NULL;
    const char *value = equals ? equals + 1 : word;
    const char *home = strncmp(value, "~/", 2) == 0 ? secure_getenv("HOME") : NULL;
    if (home)
        return arena_printf(arena, "%.*s%s%.*s", (int)(value - word), word, home,
                            (int)(end - value - 1), value + 1);
    if (!is_quote(*value) || quote_end(value) != end - 1)
        return arena_copy(arena, word, (size_t)(end - word));
    return arena_printf(arena, "%.*s%.*s", (int)(value - word), word, (int)(end - value - 2),
                        value + 1);
}

static bool is_within_sql(const struct words *words)
{
    size_t count = words->list.count;
    return count > 1 && !word_is_option(words->list.items[count - 1]);
}

static bool split(struct words *words, const char *line, bool has_sql)
{
    while (*(line += strspn(line, BLANKS))) {
        const char *end = word_end(line);
        bool keeps_quotes = has_sql && is_within_sql(words) && *line == '\'';
        const char *word = keeps_quotes ? arena_copy(&words->arena, line, (size_t)(end - line))
                                        : expand(line, end, &words->arena);
        if (!word || !vector_push(&words->list, word))
            return false;
        line = end;
    }
    return true;
}

bool words_split(struct words *words, const char *line)
{
    return split(words, line, false);
}

bool words_split_sql(struct words *words, const char *line)
{
    return split(words, line, true);
}

void words_free(struct words *words)
{
    vector_free(&words->list);
    arena_free(&words->arena);
}

bool word_is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

bool word_is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

bool word_read_number(const char *word, uint64_t *number)
{
    errno = 0;
    *number = strtoull(word, NULL, 10);
    return word_is_number(word) && !errno;
}

/* Reads digits with an optional fraction, in any locale. Returns the rest of the word. */
static const char *read_decimal(const char *word, double *number)
{
    double place = 1;
    for (*number = 0; isdigit((unsigned char)*word); word++)
        *number = *number * 10 + (*word - '0');
    if (*word == '.')
        while (isdigit((unsigned char)*++word))
            *number += (*word - '0') * (place /= 10);
    return word;
}

static bool round_amount(double amount, uint64_t *whole)
{
    if (amount < 1 || amount > 0x1p62)
        return false;
    *whole = (uint64_t)(2 * amount + 1) / 2;
    return true;
}

bool word_read_duration(const char *word, uint64_t *microseconds)
{
    static const struct {
        const char *name;
        double microseconds;
    } units[] = {{"", 1e6}, {"ms", 1e3}, {"s", 1e6}, {"m", 60e6}, {"min", 60e6}, {"h", 3600e6}};
    double number = 0;
    const char *unit = read_decimal(word, &number);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return round_amount(number * units[i].microseconds, microseconds);
    return false;
}

bool word_read_size(const char *word, uint64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    double number = 0;
    const char *unit = read_decimal(word, &number);
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        number *= (double)(UINT64_C(1024) << 10 * (prefix - prefixes));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    return (!*unit || strcasecmp(unit, "B") == 0) && round_amount(number, bytes);
}
