#include "report/wrap.h"

#include <ctype.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

enum {
    GAP_BLANKS = 2,
    LABEL_SHARE = 4, /* a gap in the first quarter of the width ends a label or an indent */
};

/* A part of the line: where it ends, and its width in terminal columns. */
struct run {
    const char *end;
    size_t width;
};

static const char *skip_colors(const char *next, const char *end)
{
    while (next < end && *next == '\033') {
        const char *last = memchr(next, 'm', (size_t)(end - next));
        next = last ? last + 1 : end;
    }
    return next;
}

static struct run blanks_at(const char *start, const char *end)
{
    struct run run = {.end = start};
    for (const char *next; (next = skip_colors(run.end, end)) < end && *next == ' '; run.width++)
        run.end = next + 1;
    return run;
}

/* A single quote after a letter is an apostrophe, unless the letter is the prefix of b'' or u''. */
static bool opens_quote(ucs4_t character, const ucs4_t before[2])
{
    bool follows_word = before[0] < 0x80 && isalnum((int)before[0]);
    bool follows_prefix =
        (before[0] == 'b' || before[0] == 'u') && !(before[1] < 0x80 && isalnum((int)before[1]));
    return character == '"' || character == '`' ||
           (character == '\'' && (!follows_word || follows_prefix));
}

static struct run word_at(const char *start, const char *end)
{
    struct run run = {0};
    ucs4_t quote = 0;
    ucs4_t before[2] = {0};
    bool is_escaped = false;
    for (run.end = skip_colors(start, end); run.end < end && (quote || *run.end != ' ');) {
        ucs4_t character = 0;
        int size = u8_mbtouc(&character, (const uint8_t *)run.end, (size_t)(end - run.end));
        int width = uc_width(character, "UTF-8");
        run.width += width > 0 ? (size_t)width : 0;
        run.end = skip_colors(run.end + size, end);
        if (quote && character == quote && !is_escaped)
            quote = 0;
        else if (!quote && opens_quote(character, before))
            quote = character;
        is_escaped = character == '\\' && !is_escaped;
        before[1] = before[0];
        before[0] = character;
    }
    return run;
}

/* Returns the width of the words up to the next gap. */
static size_t field_width(const char *start, const char *end)
{
    struct run word = word_at(start, end);
    size_t width = word.width;
    while (word.end < end) {
        struct run blanks = blanks_at(word.end, end);
        if (blanks.width >= GAP_BLANKS)
            break;
        word = word_at(blanks.end, end);
        width += blanks.width + word.width;
    }
    return width;
}

static void append_break(struct text *out, const char *blanks, const char *end, size_t indent)
{
    for (; blanks < end; blanks++)
        if (*blanks != ' ')
            text_append_char(out, *blanks);
    text_printf(out, "\n%*s", (int)indent, "");
}

static void append_words(struct text *out, const char *next, const char *end, size_t width)
{
    size_t hang = 0;
    for (size_t column = 0; next < end;) {
        struct run blanks = blanks_at(next, end);
        struct run word = word_at(blanks.end, end);
        bool is_gap = blanks.width >= GAP_BLANKS;
        size_t start = column + blanks.width;
        bool ends_label =
            is_gap && start <= width / LABEL_SHARE && (!column || start + word.width <= width);
        size_t field = is_gap ? field_width(blanks.end, end) : word.width;
        size_t needed = hang + field <= width ? field : word.width;
        if (ends_label)
            hang = start;

        /* The terminal will break a word that is wider than itself, wherever it starts. */
        if (column > hang && start + needed > width && word.width <= width) {
            column = min_u64(hang, width - word.width);
            append_break(out, next, blanks.end, column);
            next = blanks.end;
        } else {
            column = start;
        }
        text_append_bytes(out, next, (size_t)(word.end - next));
        column += word.width;
        if (column > width)
            column = (column - 1) % width + 1;
        next = word.end;
    }
}

void wrap_line(struct text *out, const char *line, size_t length, size_t width)
{
    if (width && length > width)
        append_words(out, line, line + length, width);
    else
        text_append_bytes(out, line, length);
}
