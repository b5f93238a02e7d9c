/* Builds the lines of a text report, with their labels, indentation, colours and wrapping. */
#include "base/escape.h"
#include "base/utf8.h"
#include "report/state.h"
#include "report/style.h"
#include "report/wrap.h"

#include <string.h>

struct text *report_lines(struct report *report, size_t scope_count)
{
    size_t index = report->scopes.items[scope_count - 1].table_scope;
    for (; index; index = report->scopes.items[index - 1].table_scope)
        if (report->scopes.items[index].table)
            return table_notes(report->scopes.items[index].table);
    return &report->pending;
}

static size_t length_without_blanks(const struct text *text)
{
    size_t length = text->length;
    while (length && text->bytes[length - 1] == ' ')
        length--;
    return length;
}

/* On a terminal, what follows the last break stays in the line, and is wrapped with the rest. */
static void write_start_of_long_line(struct report *report)
{
    struct text *line = &report->line;
    if (line->length < PIECE_BYTES)
        return;
    struct text *lines = report_lines(report, report->scopes.count);
    size_t start = lines->length;
    size_t width = report->line_is_unwrapped ? 0 : report->options.width;
    wrap_line(lines, line->bytes, line->length, width);
    text_truncate(line, 0);
    if (!width || lines->failed)
        return;
    const char *last_break = memrchr(lines->bytes + start, '\n', lines->length - start);
    /* With no break, this is the middle of a word or a quoted string, which must stay whole. */
    report->line_is_unwrapped = !last_break;
    if (last_break) {
        text_append(line, last_break + 1);
        text_truncate(lines, lines->length - line->length);
    }
}

/* Blanks at the end stay outside the colour, where the end of the line can drop them. */
static void switch_style(struct report *report, enum style style)
{
    struct text *line = &report->line;
    if (report->line_style) {
        size_t blanks = line->length - length_without_blanks(line);
        text_truncate(line, line->length - blanks);
        text_printf(line, STYLE_RESET "%*s", (int)blanks, "");
    }
    if (style)
        text_append(line, style_sequence(style));
    report->line_style = style;
}

void line_separate(struct report *report, struct text *lines)
{
    if (report->wants_paragraph && report->has_text)
        text_append_char(lines, '\n');
    report->wants_paragraph = false;
    report->has_text = true;
}

static void begin_line(struct report *report)
{
    size_t column = report_scope(report)->indent;
    report->line_has_begun = true;
    line_separate(report, report_lines(report, report->scopes.count));
    if (report->label) {
        line_append(report, report->label_style, report->label, strlen(report->label));
        column = report->label_width - strlen(report->label);
    }
    for (size_t piece = 0; column; column -= piece)
        text_append_bytes(&report->line, "        ", piece = min_u64(column, 8));
}

void line_append(struct report *report, enum style style, const char *bytes, size_t length)
{
    if (!report->line_has_begun)
        begin_line(report);
    write_start_of_long_line(report);
    if (report->options.color && style != report->line_style) {
        for (; length && *bytes == ' '; bytes++, length--)
            text_append_char(&report->line, ' ');
        switch_style(report, length ? style : STYLE_PLAIN);
    }
    escape_bytes(&report->line, bytes, length, ESCAPE_CONTROLS);
}

void line_end(struct report *report)
{
    struct text *lines = report_lines(report, report->scopes.count);
    switch_style(report, STYLE_PLAIN);
    wrap_line(lines, text_string(&report->line), length_without_blanks(&report->line),
              report->line_is_unwrapped ? 0 : report->options.width);
    text_append_char(lines, '\n');
    report->line_is_unwrapped = report->line_has_begun = false;
    text_truncate(&report->line, 0);
    report_drain(report);
}

void report_paragraph(struct report *report)
{
    report->wants_paragraph = true;
}

void report_indent(struct report *report, unsigned columns)
{
    report_scope(report)->indent += columns;
}
