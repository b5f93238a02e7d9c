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

bool words_split(struct words *words, const char *line)
{
    while (*(line += strspn(line, BLANKS))) {
        const char *end = word_end(line);
        const char *word = expand(line, end, &words->arena);
        if (!word || !vector_push(&words->list, word))
            return false;
        line = end;
    }
    return true;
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
