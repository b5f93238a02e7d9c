#include "report/state.h"

enum {
    SCHEMA = 1,
    /* Less than this is held back, so that a command that fails early has printed nothing. */
    DRAIN_BYTES = 64 * 1024,
};

struct report *report_create(const struct report_options *options)
{
    struct report *report = calloc(1, sizeof *report);
    if (!report || !vector_push(&report->scopes, (struct scope){.kind = SCOPE_RECORD}) ||
        !vector_push(&report->facts, (struct fact){.end = SIZE_MAX})) {
        report_destroy(report);
        (void)fail_no_memory();
        return NULL;
    }
    report->options = *options;
    if (options->json) {
        text_append_char(&report->pending, '{');
        report_integer(report, "schema", SCHEMA);
    }
    return report;
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    vector_for_each (scope, &report->scopes)
        table_destroy(scope->table);
    for (size_t i = 0; i < REPORT_MAX_REASONS; i++)
        text_free(&report->reasons[i]);
    vector_free(&report->scopes);
    vector_free(&report->facts);
    text_free(&report->strings);
    text_free(&report->pending);
    text_free(&report->line);
    text_free(&report->scratch);
    free(report);
}

bool report_is_summary(const struct report *report)
{
    return !report->options.json;
}

bool report_is_open(const struct report *report)
{
    return report->failure.code == ERROR_NONE;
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

static void write_pending(struct report *report)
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

void report_drain(struct report *report)
{
    const struct report_options *options = &report->options;
    if (report->pending.length >= DRAIN_BYTES && !report->is_stopped &&
        (report->has_written || !options->must_wait ||
         !options->must_wait(options->context, report->pending.length)))
        write_pending(report);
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

static void report_reasons(struct report *report)
{
    if (report->line_has_begun)
        line_end(report);
    report->wants_paragraph = false;
    report_boolean(report, "complete", !report->reason_count);
    if (!report->reason_count)
        return;
    report_begin_list(report, "reasons");
    for (size_t i = 0; i < report->reason_count; i++)
        report_text(report, NULL, &report->reasons[i]);
    report_end(report);
    if (report->reasons_omitted)
        report_integer(report, "reasons_omitted", (int64_t)report->reasons_omitted);
    report_sentence(report, STYLE_WARNING,
                    "{reasons* incomplete: {}\n|}"
                    "{reasons_omitted?incomplete: in {reasons_omitted} more places}");
}

bool report_finish(struct report *report, struct report_outcome *outcome)
{
    *outcome = (struct report_outcome){.incomplete = report->reason_count > 0,
                                       .check_failed = report->check_failed};
    while (report_is_open(report) && report->scopes.count > 1)
        report_end(report);
    if (!report->has_raw)
        report_reasons(report);
    else if (outcome->incomplete)
        outcome->unsaid_reason = text_string(&report->reasons[0]);
    if (report->options.json)
        text_append(&report->pending, "}\n");
    write_pending(report);

    return report_is_open(report) || fail_again(&report->failure);
}
