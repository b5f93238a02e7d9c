#include "command/heap/leak_report.h"

#include "command/ref.h"

static const struct column leak_columns[] = {
    {"LEAKED", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"BYTES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {"SUCH AS", "example.address", 0, STYLE_FAINT},
    {"VALUE", "example.repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static const struct column growth_columns[] = {
    {"REFERENCES", "{references:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {"SUCH AS", "example.address", 0, STYLE_FAINT},
    {"VALUE", "example.repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static const struct {
    const char *name;
    const char *of_one;
    const char *heading;
} kinds[] = {
    [LEAK_COUNT] = {"refcount-too-high", "has a count above its references, and no root reaches it",
                    "{@warning refcount-too-high}: "
                    "no root reaches these, and their counts are above their references"},
    [LEAK_CYCLE] = {"uncollectable-cycle",
                    "is on a cycle that no root reaches, and its C type has no tp_traverse",
                    "{@warning uncollectable-cycle}: "
                    "no root reaches these cycles through C types with no tp_traverse"},
};

#define GROWTH_KIND "unexplained-references"

void leak_report_free(struct leak_report *found)
{
    leaks_free(&found->leaks);
    vector_free(&found->growth);
}

uint64_t leak_report_count(const struct leak_report *found)
{
    uint64_t count = 0;
    for (size_t kind = 0; kind < LEAK_KINDS; kind++)
        count += found->leaks.of[kind].objects.count;
    vector_for_each (growth, &found->growth)
        count += growth->unexplained > 0;
    return count;
}

static bool begin_finding(struct report *report, const char *kind, address_t address)
{
    if (report_is_summary(report) || !report_begin_row(report))
        return false;
    report_string(report, "kind", kind);
    report_address(report, "address", address);
    report_null(report, "holder");
    return true;
}

void leak_report_findings(struct request *request, const struct leak_report *found)
{
    struct report *report = request->report;
    for (size_t kind = 0; kind < LEAK_KINDS; kind++) {
        vector_for_each (leak, &found->leaks.of[kind].objects) {
            if (!begin_finding(report, kinds[kind].name, leak->object))
                continue;
            report_format(report, "message", "this %s %s",
                          tally_name(request->python, &(struct tally){.class = leak->class}),
                          kinds[kind].of_one);
            report_end(report);
        }
    }
    vector_for_each (growth, &found->growth) {
        if (!growth->unexplained || !begin_finding(report, GROWTH_KIND, growth->example))
            continue;
        report_format(report, "message",
                      "the counts of %s objects have gained %" PRId64 " that no pointer explains",
                      growth->type, growth->unexplained);
        report_end(report);
    }
}

static bool report_classes(struct request *request, const struct leaks *leaks, enum leak_kind kind)
{
    struct report *report = request->report;
    CLEANUP(address_map_free) struct address_map examples = {0};
    vector_for_each (leak, &leaks->of[kind].objects) {
        if (!address_map_put(&examples, leak->class, leak))
            return false;
    }
    vector_for_each (tally, &leaks->of[kind].classes) {
        const struct leak *example = address_map_get(&examples, tally->class);
        if (!report_begin_row(report))
            continue;
        report_string(report, "kind", kinds[kind].name);
        report_string(report, "type", tally_name(request->python, tally));
        report_count(report, "count", tally->count);
        report_bytes(report, "bytes", tally->bytes);
        ref_report(request, "example", example->object, ref_cell_budget(request));
        report_end(report);
    }
    return true;
}

/* A summary has a table for each kind, under a heading. Otherwise the kinds share one table. */
static bool report_leaks(struct request *request, const struct leaks *leaks)
{
    struct report *report = request->report;
    bool is_split = report_is_summary(report);
    for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++) {
        if (leaks->of[kind].classes.count)
            report_sentence(report, STYLE_PLAIN, kinds[kind].heading);
        if (is_split || kind == 0)
            report_begin_table(report, "leaks", leak_columns);
        if (!report_classes(request, leaks, kind))
            return false;
        if (is_split || kind + 1 == LEAK_KINDS)
            report_end(report);
        report_paragraph(report);
    }
    return true;
}

static int64_t gain_of(const struct reference_growth *growth, bool unexplained)
{
    return unexplained ? growth->unexplained : growth->references - growth->unexplained;
}

static void report_growth(struct request *request, const reference_growth_list *list,
                          bool unexplained)
{
    struct report *report = request->report;
    bool has_rows = false;
    vector_for_each (growth, list)
        has_rows |= gain_of(growth, unexplained) > 0;
    if (has_rows)
        report_sentence(report, STYLE_PLAIN,
                        unexplained ? "{@warning " GROWTH_KIND
                                      "}: these counts have grown, and no pointer explains it"
                                    : "{@faint These counts have grown too. They are not findings, "
                                      "because C code may hold them:}");
    report_table (report, unexplained ? "unexplained" : "held_from_c", growth_columns)
        vector_for_each (growth, list) {
            int64_t gain = gain_of(growth, unexplained);
            report_row_if (report, gain) {
                report_string(report, "type", growth->type);
                report_count(report, "references", gain);
                ref_report(request, "example", growth->example, ref_cell_budget(request));
            }
        }
    report_paragraph(report);
}

bool leak_report_types(struct request *request, const struct leak_report *found)
{
    if (!report_leaks(request, &found->leaks))
        return false;
    if (request_option(request, "baseline")) {
        report_growth(request, &found->growth, true);
        report_growth(request, &found->growth, false);
    }
    return true;
}
