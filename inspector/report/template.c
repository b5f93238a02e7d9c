#include "report/template.h"

#include "report/units.h"

#include <stdio.h>
#include <string.h>

struct expansion {
    struct report *report;
    struct text *cell; /* NULL when writing a line */
    size_t column;     /* the bytes written since the last line break */
    const struct fact *long_data;
};

static void expand(struct expansion *out, const struct fact *record, enum style style,
                   const char *template);

static void put(struct expansion *out, enum style style, const char *bytes, size_t length)
{
    if (!length)
        return;
    out->column += length;
    if (out->cell)
        text_append_bytes(out->cell, bytes, length);
    else
        line_append(out->report, style, bytes, length);
}

static void pad_to(struct expansion *out, size_t column)
{
    static const char blanks[] = "                ";
    while (out->column < column)
        put(out, STYLE_PLAIN, blanks, min_u64(column - out->column, sizeof blanks - 1));
}

static void break_line(struct expansion *out)
{
    if (!out->cell)
        line_end(out->report);
    out->column = 0;
}

/* Returns the index after the last member of a record or list. */
static size_t members_end(const struct report *report, const struct fact *parent)
{
    return min_u64(parent->end, report->facts.count);
}

/* `key` may have dots, and has no NUL after it. An empty key finds the parent itself. */
static const struct fact *find(const struct report *report, const struct fact *parent,
                               const char *key, size_t length)
{
    if (!length)
        return parent;
    const struct fact *facts = report->facts.items;
    const struct fact *end = facts + members_end(report, parent);
    for (const struct fact *fact = parent + 1; fact < end;
         fact = facts + members_end(report, fact)) {
        const char *name = fact->key;
        if (!name || *name != *key)
            continue;
        size_t same = 1;
        while (same < length && name[same] == key[same])
            same++;
        if (!name[same] && (same == length || key[same] == '.'))
            return same == length ? fact : find(report, fact, key + same + 1, length - same - 1);
    }
    return NULL;
}

/* Returns the fact as text, which lies in the report or in `figure`. */
static const char *format_value(const struct report *report, const struct fact *fact, char format,
                                struct figure *figure, size_t *length)
{
    *length = fact ? (size_t)fact->number : 0;
    if (!fact || fact->kind >= FACT_STRING)
        return fact ? text_string(&report->strings) + fact->start : "";
    if (format == 's')
        strcpy(figure->text, fact->number == 1 ? "" : "s");
    else if (format == 'x' || fact->kind == FACT_ADDRESS)
        snprintf(figure->text, sizeof figure->text, ADDRESS, (uint64_t)fact->number);
    else if (fact->kind == FACT_BYTES)
        *figure = units_bytes(fact->number);
    else
        *figure = fact->kind == FACT_COUNT ? units_count(fact->number) : units_plain(fact->number);
    *length = strlen(figure->text);
    return figure->text;
}

/* Returns the "|" or "}" that ends this part of a template. */
static const char *skip(const char *template)
{
    for (unsigned depth = 0; *(template += strcspn(template, "{|}")); template ++) {
        if (*template == '{')
            depth++;
        else if (!depth)
            break;
        else if (*template == '}')
            depth--;
    }
    return template;
}

static struct piece parse(const char *start)
{
    static const char initials[] = {[STYLE_PLAIN] = 'p',
                                    [STYLE_HEADING] = 'h',
                                    [STYLE_NAME] = 'n',
                                    [STYLE_TYPE] = 't',
                                    [STYLE_FAINT] = 'f',
                                    [STYLE_WARNING] = 'w',
                                    0};
    struct piece piece = {.start = start, .text_length = strcspn(start, "{|}\n"), .style = -1};
    const char *next = start + piece.text_length;
    piece.next = *next == '\n' ? next + 1 : NULL;
    if (*next != '{')
        return piece;
    piece.key = next + 1;
    piece.key_length = strcspn(piece.key, ":@=?* }");
    next = piece.key + piece.key_length;
    if (*next == ':') {
        piece.format = next[1];
        piece.number = (unsigned)strtoul(next + 2, NULL, 10);
    }
    next += strcspn(next, "@=?* }");
    if (*next == '@')
        piece.style = (int)(strchr(initials, next[1]) - initials);
    piece.symbol = next += strcspn(next, "=?* }");
    piece.body = *next == '}' ? next : strchr(next, *next == '=' || *next == '?' ? '?' : ' ') + 1;
    if (*next == '*' && next[1] != ' ')
        piece.number = (unsigned)strtoul(next + 1, NULL, 10);
    next = skip(piece.body);
    piece.after_bar = *next == '|' ? next + 1 : NULL;
    piece.next = (piece.after_bar ? skip(piece.after_bar) : next) + 1;
    return piece;
}

/* Writes all but the last line of a path, leaving room after it for the rest of the template. */
static const char *fold_path(struct expansion *out, const struct fact *record, enum style style,
                             const char *path, const char *rest)
{
    size_t start = out->column;
    size_t width = out->report->options.width;
    if (width <= start || !(strpbrk(path, "*<") || strstr(path, "…")))
        return path;
    SCOPED_TEXT(after);
    expand(&(struct expansion){out->report, &after, 0, NULL}, record, style, rest);
    const char *dot = NULL;
    while (*path && start + strlen(path) + after.length > width &&
           (dot = memrchr(path + 1, '.', min_u64(width - start, strlen(path + 1))))) {
        put(out, style, path, (size_t)(dot - path));
        break_line(out);
        pad_to(out, start);
        path = dot;
    }
    return path;
}

static void put_items(struct expansion *out, const struct fact *list, enum style style,
                      const struct piece *piece)
{
    const struct fact *facts = out->report->facts.items;
    const struct fact *end = facts + members_end(out->report, list);
    size_t count = 0;
    for (const struct fact *item = list + 1; item < end;
         item = facts + members_end(out->report, item)) {
        if (count++)
            expand(out, list, style, piece->after_bar ? piece->after_bar : ", ");
        bool is_cut = piece->number && count > piece->number;
        expand(out, item, style, is_cut ? "…" : piece->body);
        if (is_cut)
            break;
    }
}

static void put_value(struct expansion *out, const struct fact *record, const struct fact *fact,
                      enum style style, const struct piece *piece)
{
    char format = piece->format;
    if (fact && fact->kind == FACT_LIST && format != 'c') {
        put_items(out, fact, style, &(struct piece){.body = "{}"});
        return;
    }
    if (fact && fact->source.write) {
        out->long_data = fact;
        if (!out->cell) {
            fact->source.write(fact->source.context, fact->source.address);
            return;
        }
    }
    struct figure figure;
    size_t length = 0;
    const char *text = format_value(out->report, fact, format, &figure, &length);
    const char *end = text + length;
    if (format == '+' && fact && fact->number > 0)
        put(out, style, "+", 1);
    else if (format == '>')
        pad_to(out, out->column + max_u64(piece->number, length) - length);
    else if (format == 'b')
        text = basename(text);
    else if (format == 'd')
        text = fold_path(out, record, style, text, piece->next);
    for (const char *newline; format == 'l' && (newline = strchr(text, '\n')); text = newline + 1) {
        put(out, style, text, (size_t)(newline - text));
        break_line(out);
    }
    size_t start = out->column;
    for (const char *tab; format == 't' && (tab = strchr(text, '\t')); text = tab + 1) {
        put(out, style, text, (size_t)(tab - text));
        pad_to(out, start + align_up(out->column - start + 1, 8));
    }
    put(out, style, text, (size_t)(end - text));
}

static bool condition_holds(const struct report *report, const struct fact *fact,
                            const struct piece *piece)
{
    if (*piece->symbol == '?')
        return fact && (fact->number || fact->kind == FACT_RECORD || fact->source.write);
    const char *word = piece->symbol + 1;
    if (*word == '?')
        return !fact || (fact->kind >= FACT_STRING && !fact->number);
    struct figure figure;
    size_t length = 0;
    const char *text = format_value(report, fact, 0, &figure, &length);
    return length == (size_t)(piece->body - 1 - word) && !memcmp(text, word, length);
}

static void expand_braces(struct expansion *out, const struct fact *record, enum style style,
                          const struct piece *piece)
{
    const struct fact *fact = find(out->report, record, piece->key, piece->key_length);
    size_t start = out->column;
    if (piece->style >= 0)
        style = (enum style)piece->style;
    if (*piece->symbol == '}')
        put_value(out, record, fact, style, piece);
    else if (*piece->symbol == '*' && fact)
        put_items(out, fact, style, piece);
    else if (*piece->symbol == ' ' && fact)
        expand(out, fact, style, piece->body);
    else if (*piece->symbol == '=' || *piece->symbol == '?')
        expand(out, record, style,
               condition_holds(out->report, fact, piece) ? piece->body : piece->after_bar);
    if (piece->format == '<')
        pad_to(out, start + piece->number);
}

static void expand(struct expansion *out, const struct fact *record, enum style style,
                   const char *template)
{
    while (template && *template && *template != '|' && *template != '}') {
        struct piece *cached = &out->report->pieces[(uintptr_t) template % REPORT_CACHED_PIECES];
        if (cached->start != template)
            *cached = parse(template);
        struct piece piece = *cached; /* a nested piece may take its place in the cache */
        put(out, style, template, piece.text_length);
        if (piece.key)
            expand_braces(out, record, style, &piece);
        else if (piece.next)
            break_line(out);
        template = piece.next;
    }
}

const struct fact *template_write_cell(struct report *report, size_t record, const char *template,
                                       struct text *cell)
{
    struct expansion out = {.report = report, .cell = cell};
    const struct fact *row = &report->facts.items[record];
    const char *end = strchrnul(template, '{');
    if (*end)
        expand(&out, row, STYLE_PLAIN, template);
    else
        put_value(&out, row, find(report, row, template, (size_t)(end - template)), STYLE_PLAIN,
                  &(struct piece){0});
    return out.long_data;
}

void report_sentence(struct report *report, enum style style, const char *template)
{
    if (report->options.json || report->is_in_content || !report_is_open(report))
        return;
    struct scope *scope = report_scope(report);
    while (scope->kind >= SCOPE_MAP)
        scope--;
    scope->has_sentence = true;
    expand(&(struct expansion){.report = report}, &report->facts.items[scope->fact], style,
           template);
    if (report->line_has_begun)
        line_end(report);
}

void report_labelled(struct report *report, enum style label_style, unsigned width,
                     const struct labelled *lines)
{
    report->label_style = label_style;
    report->label_width = width;
    for (; (report->label = lines->label); lines++)
        report_sentence(report, STYLE_PLAIN, lines->template);
}
