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
    out->column += length;
    if (out->cell)
        text_append_bytes(out->cell, bytes, length);
    else if (length)
        line_append(out->report, style, bytes, length);
}

static void pad_to(struct expansion *out, size_t column)
{
    while (out->column < column)
        put(out, STYLE_PLAIN, " ", 1);
}

static void break_line(struct expansion *out)
{
    if (!out->cell)
        line_end(out->report);
    out->column = 0;
}

/* Returns the member of `parent` that follows `member`, or NULL. */
static const struct fact *next_member(const struct report *report, const struct fact *parent,
                                      const struct fact *member)
{
    size_t index = member ? member->end : (size_t)(parent - report->facts.items) + 1;
    return index < min_u64(parent->end, report->facts.count) ? &report->facts.items[index] : NULL;
}

static const struct fact *find(const struct report *report, const struct fact *fact,
                               const char *key, const char *end)
{
    for (size_t length = 0; fact && key < end; key += length + 1) {
        const struct fact *parent = fact;
        const char *dot = memchr(key, '.', (size_t)(end - key));
        length = (size_t)((dot ? dot : end) - key);
        fact = next_member(report, parent, NULL);
        while (fact && !(fact->key && *fact->key == *key && !strncmp(fact->key, key, length) &&
                         !fact->key[length]))
            fact = next_member(report, parent, fact);
    }
    return fact;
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
                      const char *template)
{
    unsigned long most = *template == ' ' ? 0 : strtoul(template, NULL, 10);
    const char *item = strchr(template, ' ') + 1;
    const char *separator = skip(item);
    separator = *separator == '|' ? separator + 1 : ", ";
    const struct fact *fact = NULL;
    for (size_t i = 0; (fact = next_member(out->report, list, fact)); i++) {
        if (i)
            expand(out, list, style, separator);
        expand(out, fact, style, most && i == most ? "…" : item);
        if (most && i == most)
            break;
    }
}

static void put_value(struct expansion *out, const struct fact *record, const struct fact *fact,
                      enum style style, const char *format, const char *rest)
{
    if (fact && fact->kind == FACT_LIST && *format != 'c') {
        put_items(out, fact, style, " {}");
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
    const char *text = format_value(out->report, fact, *format, &figure, &length);
    const char *end = text + length;
    if (*format == '+' && fact && fact->number > 0)
        put(out, style, "+", 1);
    else if (*format == '>')
        pad_to(out, out->column + max_u64(strtoul(format + 1, NULL, 10), length) - length);
    else if (*format == 'b')
        text = basename(text);
    else if (*format == 'd')
        text = fold_path(out, record, style, text, rest);
    for (const char *newline; *format == 'l' && (newline = strchr(text, '\n'));
         text = newline + 1) {
        put(out, style, text, (size_t)(newline - text));
        break_line(out);
    }
    size_t start = out->column;
    for (const char *tab; *format == 't' && (tab = strchr(text, '\t')); text = tab + 1) {
        put(out, style, text, (size_t)(tab - text));
        pad_to(out, start + align_up(out->column - start + 1, 8));
    }
    put(out, style, text, (size_t)(end - text));
}

/* `condition` starts at its "=" or "?". Returns the branch to expand. */
static const char *choose_branch(const struct report *report, const struct fact *fact,
                                 const char *condition)
{
    const char *yes = strchr(condition, '?') + 1;
    bool holds = fact && (fact->number || fact->kind == FACT_RECORD || fact->source.write);
    if (*condition == '=') {
        struct figure figure;
        size_t length = 0;
        const char *text = format_value(report, fact, 0, &figure, &length);
        holds = condition + length + 2 == yes && !memcmp(text, condition + 1, length);
    }
    if (holds)
        return yes;
    const char *no = skip(yes);
    return no + (*no == '|');
}

/* Expands what follows an opening brace, and returns the position after the closing one. */
static const char *expand_braces(struct expansion *out, const struct fact *record, enum style style,
                                 const char *key)
{
    static const char initials[] = {[STYLE_PLAIN] = 'p',
                                    [STYLE_HEADING] = 'h',
                                    [STYLE_NAME] = 'n',
                                    [STYLE_TYPE] = 't',
                                    [STYLE_FAINT] = 'f',
                                    [STYLE_WARNING] = 'w',
                                    0};
    const char *next = key + strcspn(key, ":@=?* }");
    const struct fact *fact = find(out->report, record, key, next);
    if (next > key && next[-1] == '.' && fact)
        record = fact;
    const char *format = *next == ':' ? next + 1 : "";
    next += strcspn(next, "@=?* }");
    if (*next == '@')
        style = (enum style)(strchr(initials, next[1]) - initials);
    next += strcspn(next, "=?* }");
    const char *end = skip(next);
    if (*end == '|')
        end = skip(end + 1);

    size_t start = out->column;
    if (*next == '}')
        put_value(out, record, fact, style, format, end + 1);
    else if (*next != '*')
        expand(out, record, style,
               *next == ' ' ? next + 1 : choose_branch(out->report, fact, next));
    else if (fact)
        put_items(out, fact, style, next + 1);
    if (*format == '<')
        pad_to(out, start + strtoul(format + 1, NULL, 10));
    return end + 1;
}

static void expand(struct expansion *out, const struct fact *record, enum style style,
                   const char *template)
{
    for (;;) {
        size_t length = strcspn(template, "{|}\n");
        put(out, style, template, length);
        template += length;
        if (*template == '{') {
            template = expand_braces(out, record, style, template + 1);
        } else if (*template == '\n') {
            break_line(out);
            template ++;
        } else {
            return;
        }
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
        put_value(&out, row, find(report, row, template, end), STYLE_PLAIN, "", "");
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
