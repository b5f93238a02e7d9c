/* The `heap` command: counts the live objects and their bytes by type. */
#include "command/heap/rows.h"
#include "heap/heap_cache.h"
#include "report/units.h"

#include <string.h>

static int compare_counts(const void *left, const void *right)
{
    const struct tally *first = left;
    const struct tally *second = right;
    if (first->count != second->count)
        return first->count < second->count ? 1 : -1;
    return compare_u64(first->class, second->class);
}

/* Only an audit can tell damage from an object that a thread is making or freeing. */
static bool report_damage(struct request *request, const struct heap *heap)
{
    const struct audit *audit =
        heap->may_be_damaged ? cached_audit(request->heap_cache) : &(struct audit){0};
    if (!audit)
        return false;
    int64_t count = 0;
    vector_for_each (finding, &audit->findings)
        count += !finding->is_doubt && finding_spoils_census(finding);
    report_count(request->report, "damaged", count);
    if (count)
        report_incomplete(request->report,
                          "%s damaged object%s skipped, or counted with a false size; "
                          "`obhead verify` says which",
                          units_count(count).text, count == 1 ? " was" : "s were");
    return true;
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    const char *order = request_option(request, "sort");
    bool by_count = order && strcmp(order, "count") == 0;
    struct heap *heap = cached_heap(request->heap_cache);
    if (!heap)
        return false;
    CLEANUP(vector_free) tally_list census = {0};
    vector_for_each (tally, &heap->census) {
        if (!vector_push(&census, *tally))
            return false;
    }
    if (by_count)
        vector_sort(&census, compare_counts);

    report_count(report, "objects", heap->objects->count);
    report_bytes(report, "bytes", (int64_t)heap->bytes);
    report_boolean(report, "found_by_references", heap->malloc_is_unread || heap->unlisted_count);
    report_count(report, "unlisted", (int64_t)heap->unlisted_count);
    report_count(report, "_types", (int64_t)census.count);
    report_sentence(report, STYLE_HEADING, "{objects} objects of {_types} types, {bytes}");
    report_sentence(report, STYLE_WARNING,
                    "{unlisted?No allocator shows {unlisted} of them, so references were followed "
                    "to find those.}");
    rows_report_census(request, "types", &census, heap->bytes);
    return report_damage(request, heap) && heap_report_damage(request, heap);
}

const struct command heap_command = {
    .name = "heap",
    .question = "Which types use the memory?",
    .help = "Counts every live object by type. An object's bytes include what it alone owns, such\n"
            "as a list's array or a dict's table, but not the objects that it refers to:\n"
            "`obhead retained` adds those.",
    .examples = "obhead heap 4711\n"
                "obhead heap core.4711 --sort count --limit 10",
    .text_rows = 25,
    .options = {{.name = "sort",
                 .value = "ORDER",
                 .choices = {"bytes", "count"},
                 .help = "the order of the types; bytes by default"}},
    .needs = NEEDS_HEAP,
    .run = run,
};
