#include "command/heap/rows.h"

#include "heap/holders/repeats.h"
#include "report/units.h"

enum {
    SUMMARY_TALLIES = 4,         /* one more than TALLIES shows, so that it adds a "…" */
    SMALLEST_MARKED_PART = 1000, /* a smaller part of a holder would show as 0.0% */
};

static const struct column census_columns[] = {
    {"BYTES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"COUNT", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {0},
};

const char *rows_root_name(enum root_kind kind)
{
    static const char *const names[] = {
        [ROOT_MODULE] = "module",
        [ROOT_LOCAL] = "local",
        [ROOT_THREAD] = "thread",
        [ROOT_INTERPRETER] = "interpreter",
        [ROOT_STATIC] = "static",
        [ROOT_LIBRARY] = "library",
        [ROOT_UNOWNED] = "unowned",
        [ROOT_C] = "c",
        [ROOT_UNCOLLECTABLE] = "uncollectable",
        [ROOT_UNKNOWN] = "unknown",
        [ROOT_GARBAGE] = "garbage",
    };
    return names[kind];
}

static const char *root_meaning(enum root_kind kind)
{
    static const char *const meanings[] = {
        [ROOT_STATIC] = "static or immortal",   [ROOT_C] = "held from C",
        [ROOT_UNCOLLECTABLE] = "uncollectable", [ROOT_UNKNOWN] = "not known if collectable",
        [ROOT_GARBAGE] = "cyclic garbage",      [ROOT_LIBRARY] = "held by a C library",
        [ROOT_UNOWNED] = "no known owner",
    };
    return meanings[kind];
}

void rows_add_route(struct report *report, const struct route *route, const struct text *expression)
{
    SCOPED_TEXT(operand);
    route_append_operand(route, &operand);
    if (!text_check(expression) || !text_check(&operand))
        report_stop(report);
    report_path(report, "expression", text_string(expression));
    report_string(report, "root", rows_root_name(route->root.kind));
    report_string(report, "_root", route->root.name ? NULL : root_meaning(route->root.kind));
    report_path(report, "operand", text_string(&operand));
    report_boolean(report, "inferred", route->is_inferred);
}

void rows_append_expression(const struct report *report, const struct route *route,
                            struct text *out)
{
    (report_is_summary(report) ? route_append_folded : route_append_expression)(route, out);
}

void rows_add_inferred_share(struct report *report, uint64_t inferred_bytes, uint64_t bytes)
{
    if (inferred_bytes && inferred_bytes >= bytes / SMALLEST_MARKED_PART)
        report_string(report, "_inferred_share", units_share(inferred_bytes, bytes).text);
}

static void report_tally(struct request *request, const struct tally *tally)
{
    struct report *report = request->report;
    report_string(report, "type", tally_name(request->python, tally));
    report_address(report, "address", tally->class);
    report_count(report, "count", tally->count);
    report_bytes(report, "bytes", tally->bytes);
}

void rows_list_tallies(struct request *request, const char *key, const tally_list *tallies,
                       size_t most)
{
    struct report *report = request->report;
    if (report_is_summary(report))
        most = SUMMARY_TALLIES;
    report_list (report, key)
        for (size_t i = 0; i < tallies->count && i < most; i++)
            report_record (report, NULL)
                report_tally(request, &tallies->items[i]);
}

void rows_report_census(struct request *request, const char *key, const tally_list *tallies,
                        uint64_t bytes)
{
    struct report *report = request->report;
    report_paragraph(report);
    report_each_row (report, key, census_columns, tally, tallies) {
        report_tally(request, tally);
        report_string(report, "_share", units_share((uint64_t)tally->bytes, bytes).text);
    }
}
