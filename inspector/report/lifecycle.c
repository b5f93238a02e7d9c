/* Creates, finishes and destroys a report. */
#include "report/state.h"

enum {
    SCHEMA = 1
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
    report_scope(report)->publishes_all = options->publishes_all;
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
    text_free(&report->redacted);
    free(report);
}

static void report_reasons(struct report *report)
{
    if (report->line_has_begun)
        line_end(report);
    report->wants_paragraph = false;
    report_boolean(report, "complete", !report->reason_count);
    if (!report->reason_count)
        return;
    report_list (report, "reasons")
        for (size_t i = 0; i < report->reason_count; i++)
            report_text(report, NULL, &report->reasons[i]);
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
    report_flush(report);

    return report_check_open(report);
}
