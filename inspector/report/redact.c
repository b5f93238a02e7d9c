#include "report/redact.h"

#include "object/identifier.h"

#include <string.h>

/* After one of these, a quoted word is a name and not a value. */
static const char *const before_names[] = {
    "attribute ", "class ", "did you mean ", "module ", "type ", "value for ", "variable ",
};

static bool is_word_character(char c)
{
    return (c >= '0' && c <= '9') || identifier_length((char[]){c, '\0'});
}

static bool is_one_of(char c, const char *characters)
{
    return c && strchr(characters, c);
}

static bool follows(const char *start, const char *place, const char *words)
{
    size_t length = strlen(words);
    return (size_t)(place - start) >= length && memcmp(place - length, words, length) == 0;
}

static bool starts_with(const char *place, const char *end, const char *words)
{
    size_t length = strlen(words);
    return (size_t)(end - place) >= length && memcmp(place, words, length) == 0;
}

/* These two return what follows the closing character, or `end` if the text was cut before it. */
static const char *skip_quoted(const char *opening, const char *end)
{
    for (const char *next = opening + 1; next < end; next++) {
        /* A shell word gets a quote by ending, escaping one and starting again. */
        if (starts_with(next, end, "'\\''"))
            next += strlen("\\''");
        else if (*next == *opening)
            return next + 1;
        next += *next == '\\' && next + 1 < end;
    }
    return end;
}

static const char *skip_subscript(const char *next, const char *end)
{
    for (size_t depth = 0; next < end;) {
        depth += (*next == '[') - (*next == ']');
        next = is_one_of(*next, "'\"") ? skip_quoted(next, end) : next + 1;
        if (!depth)
            break;
    }
    return next;
}

/* "[*]" stands for every item, "[<shop.Key at 0x…>]" has no literal, and a variable is a name. */
static bool subscript_holds_no_data(const char *start, const char *opening, const char *after)
{
    size_t length = (size_t)(after - opening);
    if (after[-1] != ']')
        return false;
    if (follows(start, opening, ".f_locals") && length > strlen("['']") && opening[1] == '\'')
        return identifier_length(opening + 2) == length - strlen("['']");
    return length == strlen("[]") || starts_with(opening, after, "[*]") ||
           (opening[1] == '<' && after[-2] == '>' && !memchr(opening, '\'', length));
}

/* Tells shop.CACHE[7] from char[16], pipe:[4711] and app/[slug].py. */
static bool continues_path(const char *start, const char *opening)
{
    if (opening == start || !(is_word_character(opening[-1]) || is_one_of(opening[-1], "]>})")))
        return false;
    const char *word = opening;
    for (; word > start && word[-1] != ' '; word--) {
        if (is_one_of(word[-1], ".@]>"))
            return true;
    }
    return starts_with(word, opening, "0x");
}

/* An apostrophe follows a word, unless that word is the prefix of b'…' or u'…'. */
static bool opens_quotation(const char *start, const char *mark)
{
    if (mark > start && is_one_of(mark[-1], "bu"))
        mark--;
    return mark == start || !(is_word_character(mark[-1]) || is_one_of(mark[-1], ")>]"));
}

static bool quotation_holds_no_data(const char *start, const char *opening, const char *after)
{
    size_t length = (size_t)(after - opening);
    if (length < 2 || after[-1] != *opening)
        return false;
    /* repr() uses double quotes only around a single quote. obhead puts them around names. */
    if (*opening == '"')
        return !memchr(opening, '\'', length);
    for (size_t i = 0; i < COUNT_OF(before_names); i++) {
        if (follows(start, opening, before_names[i]))
            return true;
    }
    return starts_with(opening + 1, after, "obhead ");
}

static void redact(struct text *out, const char *start, const char *end, bool is_path)
{
    for (const char *next = start, *after = NULL; next < end; next = after) {
        const char *replacement = NULL;
        after = next + 1;
        if (*next == '[' && (is_path || continues_path(start, next))) {
            after = skip_subscript(next, end);
            replacement = subscript_holds_no_data(start, next, after) ? NULL : "[…]";
        } else if (is_one_of(*next, "'\"") && opens_quotation(start, next)) {
            after = skip_quoted(next, end);
            if (!quotation_holds_no_data(start, next, after))
                replacement = "'…'";
            /* A shell word in quotes may be a path. */
            else if (after - next > 2 && memchr(next, '[', (size_t)(after - next))) {
                text_append_char(out, *next);
                redact(out, next + 1, after - 1, is_path);
                next = after - 1;
            }
        }
        if (replacement)
            text_append(out, replacement);
        else
            text_append_bytes(out, next, (size_t)(after - next));
    }
}

void redact_path(struct text *out, const char *path, size_t length)
{
    redact(out, path, path + length, true);
}

void redact_words(struct text *out, const char *words, size_t length)
{
    redact(out, words, words + length, false);
}

/* Appends the parts of a typed word that are in brackets or quotes, or after "=". */
static void append_literals(struct text *out, const char *word)
{
    const char *end = word + strlen(word);
    if (starts_with(word, end, "--"))
        word += strcspn(word, "=") + (strchr(word, '=') != NULL);
    for (const char *after = NULL; (word += strcspn(word, "['\"=")) < end; word = after) {
        after = *word == '['   ? skip_subscript(word, end)
                : *word == '=' ? end
                               : skip_quoted(word, end);
        text_printf(out, " %.*s ", (int)(after - word), word);
    }
}

static bool has_word(const char *text, const char *word, size_t length)
{
    const char *end = text + strlen(text);
    for (const char *found = text; (found = memmem(found, (size_t)(end - found), word, length));
         found++) {
        if (!is_word_character(found[-1]) && !is_word_character(found[length]))
            return true;
    }
    return false;
}

void redact_message(struct text *out, const char *message, const char *const *typed,
                    size_t typed_count)
{
    SCOPED_TEXT(literals);
    SCOPED_TEXT(plain);
    for (size_t i = 0; i < typed_count; i++)
        append_literals(&literals, typed[i]);
    redact_words(&plain, message, strlen(message));
    if (literals.failed || plain.failed) {
        out->failed = true;
        return;
    }
    for (const char *next = text_string(&plain); *next;) {
        size_t length = 0;
        while (is_word_character(next[length]))
            length++;
        if (length && has_word(text_string(&literals), next, length))
            text_append(out, "…");
        else
            text_append_bytes(out, next, max_u64(length, 1));
        next += max_u64(length, 1);
    }
}

bool redact_keeps_repr(const char *type)
{
    static const char *const types[] = {"NoneType", "classobj", "function", "module", "type"};
    return type && is_listed_name(type, types, COUNT_OF(types));
}
