#include "command/heap/rows.h"

#include "command/ref.h"
#include "report/units.h"

enum {
    SMALLEST_MARKED_PART = 1000 /* a smaller part of a holder would show as 0.0% */
};

static const struct column census_columns[] = {
    {"BYTES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "share", COLUMN_RIGHT, STYLE_FAINT},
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
        [ROOT_C] = "c",
        [ROOT_UNCOLLECTABLE] = "uncollectable",
        [ROOT_UNKNOWN] = "unknown",
        [ROOT_GARBAGE] = "garbage",
    };
    return names[kind];
}

const char *rows_root_meaning(enum root_kind kind)
{
    static const char *const meanings[] = {
        [ROOT_STATIC] = "static or immortal",   [ROOT_C] = "held from C",
        [ROOT_UNCOLLECTABLE] = "uncollectable", [ROOT_UNKNOWN] = "not known if collectable",
        [ROOT_GARBAGE] = "cyclic garbage",
    };
    return meanings[kind];
}

void rows_report_start(struct request *request, const struct route *route)
{
    SCOPED_TEXT(operand);
    route_append_operand(route, &operand);
    report_string(request->report, "root", rows_root_name(route->root.kind));
    report_text(request->report, "operand", &operand);
    report_boolean(request->report, "inferred", route->is_inferred);
}

void rows_mark_inferred(struct report *report, bool is_inferred, uint64_t inferred_bytes,
                        uint64_t bytes)
{
    if (is_inferred)
        report_cell(report, "mark", "inferred");
    else if (inferred_bytes && inferred_bytes >= bytes / SMALLEST_MARKED_PART)
        report_cell(report, "mark", "%s inferred", units_share(inferred_bytes, bytes).text);
}

bool rows_report_holder(struct request *request, const struct shortest_paths *shortest,
                        const struct holder *holder)
{
    struct report *report = request->report;
    object_id id = holder->id;
    CLEANUP(route_free) struct route route = {0};
    SCOPED_TEXT(expression);
    report_bytes(report, "inferred_bytes", (int64_t)holder->inferred_bytes);
    if (!id) {
        report_boolean(report, "inferred", false);
        report_null(report, "object");
        report_null(report, "expression");
        report_cell(report, "expression", "the whole process");
        return true;
    }
    address_t address = object_set_address(shortest->graph->heap->objects, id);
    if (!route_make(shortest, id, &route) ||
        (report_is_json(report) && !ref_report(request, "object", address, REPR_BRIEF)))
        return false;
    route_append_expression(&route, &expression);
    report_text(report, "expression", &expression);
    rows_report_start(request, &route);
    rows_mark_inferred(report, route.is_inferred, holder->inferred_bytes, holder->bytes);
    if (!route.root.name)
        report_cell(report, "expression", "%s (%s)", text_string(&expression),
                    rows_root_meaning(route.root.kind));
    return true;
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
    if (!report_is_json(report))
        return;
    report_begin_list(report, key);
    for (size_t i = 0; i < tallies->count && i < most; i++) {
        report_begin_record(report, NULL);
        report_tally(request, &tallies->items[i]);
        report_end(report);
    }
    report_end(report);
}

void rows_append_tallies(struct text *out, struct python *python, const tally_list *tallies,
                         size_t most)
{
    for (size_t i = 0; i < tallies->count && i < most; i++)
        text_printf(out, "%s%s %s", i ? ", " : "", units_count(tallies->items[i].count).text,
                    tally_name(python, &tallies->items[i]));
    if (tallies->count > most)
        text_append(out, ", …");
}

void rows_report_census(struct request *request, const tally_list *tallies, uint64_t bytes)
{
    struct report *report = request->report;
    report_begin_table(report, "types", census_columns);
    vector_for_each (tally, tallies) {
        if (!report_begin_row(report))
            continue;
        report_tally(request, tally);
        report_cell(report, "share", "%s", units_share((uint64_t)tally->bytes, bytes).text);
        report_end(report);
    }
    report_end(report);
}
