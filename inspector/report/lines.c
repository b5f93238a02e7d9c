/* Text that a command writes itself. */
#include "base/escape.h"
#include "report/state.h"
#include "report/style.h"
#include "report/wrap.h"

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

PRINTF_LIKE(3, 0)
static void add_span(struct report *report, enum style style, const char *format, va_list arguments)
{
    if (!takes_text(report))
        return;
    struct text *span = &report->scratch;
    text_truncate(span, 0);
    text_vprintf(span, format, arguments);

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
              report->line_is_raw ? 0 : report->options.width);
    text_append_char(lines, '\n');
    report->line_is_raw = false;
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

void report_raw(struct report *report, const void *bytes, size_t length)
{
    if (!takes_text(report) || !length)
        return;
    if (report->options.is_terminal) {
        /* As a line, which the end of the report finishes, so that the prompt starts afresh. */
        escape_bytes(&report->line, bytes, length, ESCAPE_CONTROLS_BUT_LINES);
        if (report->line.length && report->line.bytes[report->line.length - 1] == '\n') {
            text_append_bytes(&report->pending, report->line.bytes, report->line.length);
            text_truncate(&report->line, 0);
        }
        report->line_is_raw = report->line.length > 0;
    } else {
        report->has_raw = true;
        text_append_bytes(&report->pending, bytes, length);
    }
    report_drain(report);
}
