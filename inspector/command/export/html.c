#include "command/export/html.h"

#include "command/export/destination.h"
#include "command/invocation.h"
#include "heap/heap_cache.h"
#include "heap/holders/flames.h"
#include "report/page/page.h"

enum {
    MOST_ROWS = 1000,       /* groups of threads, or of tasks */
    SMALLEST_SHARE = 20000, /* a holder with less than this fraction of the heap is left out */
};

extern const struct command memory_command, stack_command, tasks_command;

struct part {
    struct request request; /* a copy, which gets the part's report */
    const struct command *command;
    findings_reporter *report_findings;
    void *findings;
};

static bool fill_findings(struct report *report, void *context)
{
    struct part *part = context;
    part->request.report = report;
    return part->report_findings(&part->request, part->findings);
}

static bool fill_from_command(struct report *report, void *context)
{
    struct part *part = context;
    struct given_option locals = {"locals", ""};
    struct invocation invocation = {.command = part->command};
    invocation.options.items = &locals;
    invocation.options.count = !report_is_redacted(report);
    struct request request = part->request;
    request.python = request.subject->python;
    request.heap_cache = request.subject->heap_cache;
    request.invocation = &invocation;
    request.report = report;
    request.argument_count = 0;
    return part->command->run(&request);
}

/* Reports each flame that is large enough, with the bytes of all that it holds. */
static void report_flames(struct report *report, flame_list *flames)
{
    for (size_t i = flames->count; i-- > 1;)
        flames->items[flames->items[i].parent].bytes += flames->items[i].bytes;
    uint32_t count = 0;
    report_list (report, "flames")
        vector_for_each (flame, flames) {
            if (flame->bytes < flames->items->bytes / SMALLEST_SHARE)
                continue;
            flame->depth = count++; /* from here on, its place among those that are reported */
            report_record (report, NULL) {
                report_string(report, "name", flame->text ? flame->text : "The heap");
                report_integer(report, "parent", flames->items[flame->parent].depth);
                report_bytes(report, "bytes", (int64_t)flame->bytes);
            }
        }
}

static bool fill_holders(struct report *report, void *context)
{
    const struct request *request = &((struct part *)context)->request;
    CLEANUP(labeler_free) struct labeler labeler = {0};
    CLEANUP(vector_free) flame_list flames = {0};
    const struct retention *retention = cached_retention(request->heap_cache);
    if (!retention ||
        !labeler_start_for_graph(&labeler, retention->graph, !report_is_redacted(report)) ||
        !flames_make(retention, &labeler, &flames))
        return false;
    report_flames(report, &flames);
    return true;
}

static bool add_answer(struct page *page, struct part *part, const struct command *command)
{
    part->command = command;
    return part->request.subject->python &&
           page_add_part(page, command->name, MOST_ROWS, fill_from_command, part);
}

bool html_check_options(const struct request *request, bool has_one_target)
{
    if (!request_flag(request, "html"))
        return !request_flag(request, "values") ||
               fail(ERROR_USAGE, "--values is for a page; add --html FILE");
    return (has_one_target && !request_flag(request, "children")) ||
           fail(ERROR_USAGE, "--html writes the page of one process; name one, without --children");
}

bool html_write(struct request *request, findings_reporter *report_findings, void *findings)
{
    const char *path = request_option(request, "html");
    if (!path)
        return true;
    CLEANUP(export_file_close) struct export_file file = {0};
    CLEANUP(page_free)
    struct page page = {.file = &file, .shows_values = request_flag(request, "values")};
    struct part part = {*request, NULL, report_findings, findings};
    part.request.digest = NULL;
    if (!destination_create_at(request, path, &file) ||
        !page_begin(&page, basename(target_describe(request->target)->name)) ||
        !page_add_findings(&page, fill_findings, &part) ||
        !page_add_part(&page, "holders", 0, fill_holders, &part) ||
        !add_answer(&page, &part, &memory_command) || !add_answer(&page, &part, &stack_command) ||
        !add_answer(&page, &part, &tasks_command) || !page_end(&page) ||
        !destination_publish(request, &file))
        return false;
    report_paragraph(request->report);
    report_sentence(request->report, STYLE_PLAIN, "Saved the page to {file} ({file_bytes})");
    return true;
}
