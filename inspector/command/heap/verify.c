#include "command/heap/commands.h"
#include "command/heap/findings.h"
#include "command/heap/study.h"
#include "command/ref.h"
#include "heap/audit/leaks.h"
#include "report/units.h"

static const struct column leak_columns[] = {
    {"LEAKED", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"BYTES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {"SUCH AS", "example.address", 0, STYLE_FAINT},
    {"VALUE", "example.repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static bool find_leaks(struct request *request, struct leaks *leaks)
{
    const char *name = request_option(request, "baseline");
    CLEANUP(leaks_free) struct leaks old = {0};
    const struct graph *graph = study_graph(request, request->subject);
    if (!graph || !leaks_find(graph, leaks))
        return false;
    if (!name)
        return true;
    struct subject *baseline = request_open_other(request, name);
    const struct graph *old_graph = baseline ? study_graph(request, baseline) : NULL;
    return old_graph && leaks_find(old_graph, &old) &&
           leaks_subtract(graph->heap, leaks, old_graph->heap, &old) &&
           study_conclude(request, old_graph->heap);
}

/* Text has them only by type. */
static void report_leaked_objects(struct request *request, const struct leaks *leaks)
{
    struct report *report = request->report;
    vector_for_each (leak, &leaks->objects) {
        if (!report_is_json(report) || !report_begin_row(report))
            continue;
        report_string(report, "kind", "refcount-too-high");
        report_address(report, "address", leak->object);
        report_format(report, "message",
                      "this %s has a count above its references, and no root reaches it",
                      tally_name(request->python, &(struct tally){.class = leak->class}));
        report_null(report, "holder");
        report_end(report);
    }
}

static bool report_leaked_types(struct request *request, const struct leaks *leaks)
{
    struct report *report = request->report;
    CLEANUP(address_map_free) struct address_map examples = {0};
    vector_for_each (leak, &leaks->objects) {
        if (!address_map_put(&examples, leak->class, (void *)leak))
            return false;
    }
    if (leaks->classes.count) {
        report_span(report, STYLE_WARNING, "refcount-too-high");
        report_line(report, STYLE_PLAIN,
                    ": no root reaches these, and their counts are above their references");
    }
    report_begin_table(report, "leaks", leak_columns);
    vector_for_each (tally, &leaks->classes) {
        const struct leak *example = address_map_get(&examples, tally->class);
        if (!report_begin_row(report))
            continue;
        report_string(report, "type", tally_name(request->python, tally));
        report_count(report, "count", tally->count);
        report_bytes(report, "bytes", tally->bytes);
        if (!ref_report(request, "example", example->object, ref_cell_budget(request)))
            return false;
        report_end(report);
    }
    report_end(report);
    if (leaks->classes.count)
        report_line_end(report);
    return true;
}

static void report_verdict(struct report *report, const struct heap *heap, uint64_t count,
                           bool is_cut)
{
    report_count(report, "objects", heap->objects->count);
    report_boolean(report, "cut", is_cut);
    report_line(report, STYLE_HEADING, "%s%s finding%s in %s objects", is_cut ? "More than " : "",
                count ? units_count((int64_t)count).text : "No", count == 1 ? "" : "s",
                units_count(heap->objects->count).text);
    if (count)
        report_check_failed(report);
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(leaks_free) struct leaks leaks = {0};
    CLEANUP(trails_free) struct trails trails = {0};
    bool wants_leaks = request_flag(request, "leaks") || request_option(request, "baseline");
    const struct audit *audit = study_audit(request);
    if (!audit || (wants_leaks && !find_leaks(request, &leaks)))
        return false;
    if (audit->findings.count) {
        struct graph *graph = study_graph(request, request->subject);
        if (!graph || !findings_find_trails(graph, audit, &trails))
            return false;
    }
    size_t certain = 0;
    vector_for_each (finding, &audit->findings)
        certain += !finding->is_doubt;

    report_begin_table(report, "findings", NULL);
    if (!findings_report(request, audit, &trails, false))
        return false;
    report_leaked_objects(request, &leaks);
    report_end(report);
    if (wants_leaks && !report_leaked_types(request, &leaks))
        return false;
    if (certain < audit->findings.count)
        report_line(
            report, STYLE_FAINT,
            "These are no findings, because a thread may be halfway through changing them:");
    report_begin_table(report, "doubts", NULL);
    if (!findings_report(request, audit, &trails, true))
        return false;
    report_end(report);
    const struct heap *heap = study_heap(request, request->subject);
    report_verdict(report, heap, certain + leaks.objects.count, audit->is_cut);
    return study_conclude(request, heap);
}

const struct command verify_command = {
    .name = "verify",
    .usage = "",
    .question = "Is the heap sound?",
    .help = "Finds references to freed objects, counts that are too low, impossible sizes, broken\n"
            "lists of the collector and the allocator, and inconsistent types, and says who holds\n"
            "each. Exits with 1 on a finding. What a running thread could explain is only a doubt.",
    .examples = "obhead verify core.4711\n"
                "obhead verify 4711 --leaks --baseline before.core",
    .text_rows = 20,
    .options =
        {
            {.name = "leaks", .help = "also the objects that a lost reference keeps alive"},
            {.name = "baseline", .value = "CORE", .help = "only the leaks that are new since then"},
        },
    .run = run,
};
