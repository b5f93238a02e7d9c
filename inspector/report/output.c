/* Writes a report's output, and tracks its failures and the reasons why it is incomplete. */
#include "report/state.h"

enum {

    /* Shorter output is held back, so that a command that fails early has printed nothing. */
    DRAIN_BYTES = 64 * 1024
};

bool report_is_summary(const struct report *report)
{
    return report->options.is_summary;
}

bool report_is_redacted(const struct report *report)
{
    return report->options.is_redacted;
}

bool report_is_open(const struct report *report)
{
    return report->failure.code == ERROR_NONE;
}

bool report_check_open(const struct report *report)
{
    return report_is_open(report) || fail_again(&report->failure);
}

unsigned report_width(const struct report *report)
{
    return report->options.width;
}

bool report_has_rows(const struct report *report)
{
    return report->row_count > 0;
}

bool report_has_written(const struct report *report)
{
    return report->has_written;
}

bool report_needs_ending(const struct report *report)
{
    return report->has_written && report->options.json;
}

bool report_require(struct report *report, bool succeeded)
{
    if (!succeeded && report_is_open(report))
        report->failure = *error_last();
    return succeeded;
}

void report_stop(struct report *report)
{
    report->is_stopped |= report_is_open(report);
    report_require(report, false);
}

bool report_check_stop(struct report *report)
{
    if (!report->is_stopped)
        return true;
    error_restore(&report->failure);
    report->failure.code = ERROR_NONE;
    report->is_stopped = false;
    return false;
}

void report_flush(struct report *report)
{
    const struct report_options *options = &report->options;
    struct text *pending = &report->pending;
    report_require(report, text_check(pending) && text_check(&report->line) &&
                               text_check(&report->scratch));
    if (report_is_open(report) && pending->length)
        report->has_written |= report_require(
            report, options->write(options->context, pending->bytes, pending->length));
    text_truncate(pending, 0);
}

void report_show(struct report *report)
{
    if (!report->options.json)
        report_flush(report);
}

void report_drain(struct report *report)
{
    const struct report_options *options = &report->options;
    if (report->pending.length >= DRAIN_BYTES && !report->is_stopped &&
        (report->has_written || !options->must_wait ||
         !options->must_wait(options->context, report->pending.length)))
        report_flush(report);
}

void report_incomplete(struct report *report, const char *format, ...)
{
    SCOPED_TEXT(reason);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    report_require(report, text_check(&reason));

    for (size_t i = 0; i < report->reason_count; i++)
        if (text_equals(&report->reasons[i], text_string(&reason)))
            return;
    if (report->reason_count == REPORT_MAX_REASONS) {
        report->reasons_omitted++;
        return;
    }
    report->reasons[report->reason_count++] = reason;
    reason = (struct text){0};
}

bool report_survive(struct report *report)
{
    if (!error_is_damage())
        return false;
    report_incomplete(report, "%s", error_last()->message);
    return true;
}

void report_check_failed(struct report *report)
{
    report->check_failed = true;
}
