/* Text that a command writes itself. */
#include "base/escape.h"
#include "base/utf8.h"
#include "report/state.h"
#include "report/style.h"
#include "report/wrap.h"

#include <string.h>

static bool takes_text(const struct report *report)
{
    return !report->options.json && report_is_open(report);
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
    struct text *lines = report_lines(report);
    size_t start = lines->length;
    size_t width = report->line_is_unwrapped ? 0 : report->options.width;
    wrap_line(lines, line->bytes, line->length, width);
    text_truncate(line, 0);
    report->line_has_begun = true;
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

void report_extend_line(struct report *report, const char *bytes, size_t length)
{
    write_start_of_long_line(report);
    escape_bytes(&report->line, bytes, length, ESCAPE_CONTROLS);
}

PRINTF_LIKE(3, 0)
static void add_span(struct report *report, enum style style, const char *format, va_list arguments)
{
    if (!takes_text(report))
        return;
    struct text *span = &report->scratch;
    text_truncate(span, 0);
    /* Most spans are a constant or one string, and vsnprintf() would be most of their cost. */
    bool is_one_string = !strcmp(format, "%s");
    const char *string = is_one_string ? va_arg(arguments, const char *) : format;
    if (!is_one_string && strchr(format, '%'))
        text_vprintf(span, format, arguments);
    else if (string)
        text_append(span, string);

    /* Blanks at the end stay outside the colour, where the end of the line can drop them. */
    size_t length = length_without_blanks(span);
    const char *color = report->options.color && length ? style_sequence(style) : NULL;
    if (color)
        text_append(&report->line, color);
    escape_bytes(&report->line, text_string(span), length, ESCAPE_CONTROLS);
    if (color)
        text_append(&report->line, STYLE_RESET);
    text_append(&report->line, text_string(span) + length);
}

void report_span(struct report *report, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_span(report, style, format, arguments);
    va_end(arguments);
}

void report_line_end(struct report *report)
{
    if (!takes_text(report))
        return;
    struct text *lines = report_lines(report);
    wrap_line(lines, text_string(&report->line), length_without_blanks(&report->line),
              report->line_is_unwrapped ? 0 : report->options.width);
    text_append_char(lines, '\n');
    report->line_is_unwrapped = report->line_has_begun = false;
    text_truncate(&report->line, 0);
    report_drain(report);
}

void report_line(struct report *report, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_span(report, style, format, arguments);
    va_end(arguments);
    report_line_end(report);
}

/* As a line, which the end of the report finishes, so that the prompt starts afresh. */
static void show_raw_piece(struct report *report, const char *bytes, size_t length)
{
    escape_bytes(&report->pending, bytes, length, ESCAPE_CONTROLS_BUT_LINES);
    report->line_has_begun = bytes[length - 1] != '\n';
}

void report_raw(struct report *report, const void *bytes, size_t length)
{
    for (size_t done = 0, piece = 0; done < length && takes_text(report); done += piece) {
        const char *next = (const char *)bytes + done;
        piece = utf8_piece_length(next, length - done);
        if (report->options.is_terminal) {
            show_raw_piece(report, next, piece);
        } else {
            report->has_raw = true;
            text_append_bytes(&report->pending, next, piece);
        }
        report_drain(report);
    }
}
