/* The `report` command: says what is wrong with a target, the gravest first. */
#include "base/hash.h"
#include "command/diagnosis/diagnosis_report.h"
#include "command/diagnosis/many_targets.h"
#include "command/digest.h"
#include "command/export/html.h"

#include <stdio.h>

/* A process with a grave problem is always shown by itself. */
static void fill_digest(struct process_digest *digest, const struct diagnosis *diagnosis)
{
    const struct problem *first = diagnosis->problems.all.items;
    digest->likeness = !diagnosis_is_grave(diagnosis);
    vector_for_each (problem, &diagnosis->problems.all) {
        if (digest->likeness)
            digest->likeness = hash_bytes(digest->likeness, text_string(&problem->signature),
                                          problem->signature.length);
    }
    snprintf(digest->summary, sizeof digest->summary, "%s",
             first ? problem_kind_name(first->kind) : "no findings");
    if (!diagnosis->has_regions)
        return;
    digest->has_sizes = diagnosis->regions.residency->source == RESIDENCY_MEASURED;
    digest->footprint = diagnosis->regions.total;
    digest->proportional = diagnosis->regions.residency->proportional;
}

static bool report_in_page(struct request *request, void *diagnosis)
{
    diagnosis_report(request, diagnosis);
    return true;
}

static bool run(struct request *request)
{
    if (!html_check_options(request, !request->argument_count))
        return false;
    if (request->argument_count)
        return many_targets_report(request);
    CLEANUP(diagnosis_free) struct diagnosis diagnosis = {0};
    if (!diagnosis_make(request, request->subject, false, &diagnosis))
        return false;
    if (request->digest)
        fill_digest(request->digest, &diagnosis);
    diagnosis_report(request, &diagnosis);
    return html_write(request, report_in_page, &diagnosis);
}

const struct command report_command = {
    .name = "report",
    .arguments = {{"TARGET", VALUE_TARGET, ZERO_OR_MORE}},
    .question = "What is wrong with it? `obhead TARGET` is short for this",
    .help = "Looks at one moment for the cause of a crash, corruption, deadlocks, and large\n"
            "uses of memory. Each finding has its evidence, and the command that shows more.\n"
            "Exits with 1 after a crash, corruption or a deadlock. Several targets are\n"
            "grouped by their cause and their top frames.",
    .examples = "obhead report 4711\n"
                "obhead report core.4711 --html report.html\n"
                "obhead report core.4711 core.4712 core.4713",
    .options = {HTML_OPTIONS,
                CHILDREN_OPTION,
                {.name = "all", .help = "with --children, do not group processes that are alike"}},
    .needs = NEEDS_HEAP,
    .run = run,
};
