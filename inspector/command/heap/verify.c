/* The `verify` command: checks the heap for corruption, and optionally for leaks. */
#include "command/heap/findings.h"
#include "command/heap/leak_report.h"
#include "heap/heap_cache.h"

/* Removes the baseline's leaks from `found`, and puts the findings that it lacks into `fresh`. */
static bool compare_with_baseline(struct request *request, const struct audit *audit,
                                  struct leak_report *found, struct audit *fresh)
{
    CLEANUP(leaks_free) struct leaks old = {0};
    CLEANUP(audit_free) struct audit old_audit = {0};
    struct subject *baseline = request_open_other(request, request_option(request, "baseline"));
    const struct graph *graph = baseline ? cached_graph(baseline->heap_cache) : NULL;
    return graph && leaks_find(graph, true, &old) && baseline_subtract_leaks(&found->leaks, &old) &&
           baseline_find_growth(&found->leaks, &old, &found->growth) &&
           (!audit->findings.count || audit_heap(graph->heap, &old_audit)) &&
           baseline_subtract_findings(audit, &old_audit, fresh) &&
           heap_report_damage(request, graph->heap);
}

static void view_free(struct audit *view)
{
    vector_free(&view->findings);
}

static void report_verdict(struct report *report, const struct heap *heap, uint64_t count,
                           bool is_cut)
{
    report_count(report, "objects", heap->objects->count);
    report_boolean(report, "cut", is_cut);
    report_count(report, "_count", (int64_t)count);
    report_sentence(report, STYLE_HEADING,
                    "{cut?More than }{_count?{_count}|No} finding{_count:s} in {objects} objects");
    if (count)
        report_check_failed(report);
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(leak_report_free) struct leak_report leaks = {0};
    CLEANUP(view_free) struct audit fresh = {0};
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    bool has_baseline = request_option(request, "baseline");
    bool wants_leaks = request_flag(request, "leaks") || has_baseline;
    const struct audit *audit = cached_audit(request->heap_cache);
    struct graph *graph = NULL;
    if (!audit || (wants_leaks && !((graph = cached_graph(request->heap_cache)) &&
                                    leaks_find(graph, has_baseline, &leaks.leaks))))
        return false;
    size_t with_known = audit->findings.count;
    if (has_baseline && !compare_with_baseline(request, audit, &leaks, &fresh))
        return false;
    audit = has_baseline ? &fresh : audit;
    if (audit->findings.count) {
        if (!(graph = cached_graph(request->heap_cache)) ||
            !finding_paths_find(graph, audit, &shortest))
            return false;
    }
    size_t certain = 0;
    vector_for_each (finding, &audit->findings)
        certain += !finding->is_doubt;

    report_table (report, "findings", NULL) {
        if (!findings_report(request, audit, &shortest, false))
            return false;
        leak_report_findings(request, &leaks);
    }
    if (wants_leaks && !leak_report_types(request, &leaks))
        return false;
    if (certain < audit->findings.count)
        report_sentence(
            report, STYLE_FAINT,
            "These are not findings, because a thread may be halfway through changing them:");
    report_table (report, "doubts", NULL) {
        if (!findings_report(request, audit, &shortest, true))
            return false;
    }
    if (has_baseline)
        report_count(report, "in_baseline", (int64_t)(with_known - audit->findings.count));
    report_sentence(
        report, STYLE_FAINT,
        "{in_baseline?Left out: {in_baseline} finding{in_baseline:s} that the baseline has too.}");
    const struct heap *heap = cached_heap(request->heap_cache);
    report_verdict(report, heap, certain + leak_report_count(&leaks), audit->is_cut);
    return heap_report_damage(request, heap);
}

const struct command verify_command = {
    .name = "verify",
    .question = "Is the heap corrupt?",
    .help = "Finds references to freed objects, counts that are too low, impossible sizes, broken\n"
            "lists of the collector and the allocator, and inconsistent types, and says who holds\n"
            "each. Exits with 1 on a finding. What a running thread could explain is listed apart.",
    .examples = "obhead verify core.4711\n"
                "obhead verify 4711 --leaks --baseline before.core",
    .text_rows = 20,
    .options =
        {
            {.name = "leaks", .help = "also the objects that can never be used or freed"},
            {.name = "baseline",
             .value = "CORE",
             .kind = VALUE_TARGET,
             .help = "only what is new since then, and counts that grew"},
        },
    .needs = NEEDS_HEAP,
    .run = run,
};
