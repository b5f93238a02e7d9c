#include "command/heap/commands.h"
#include "command/heap/rows.h"
#include "command/operand.h"
#include "command/ref.h"
#include "heap/heap_cache.h"
#include "report/units.h"

enum {
    TYPES_IN_A_ROW = 3,
    TYPES_IN_JSON = 20,
};

static const struct column columns[] = {
    {"RETAINED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "share", COLUMN_RIGHT, STYLE_FAINT},
    {"", "mark", COLUMN_OPTIONAL, STYLE_WARNING},
    {"HOLDER", "expression", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {"HOLDS", "holds", COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
    {0},
};

static const struct column shared_columns[] = {
    {"SHARED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "share", COLUMN_RIGHT, STYLE_FAINT},
    {"", "mark", COLUMN_OPTIONAL, STYLE_WARNING},
    {"AMONG THE PARTS OF", "expression", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {"HOLDS", "holds", COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
    {0},
};

static bool report_holder(struct request *request, const struct shortest_paths *shortest,
                          const struct holder *holder)
{
    struct report *report = request->report;
    const struct heap *heap = shortest->graph->heap;
    SCOPED_TEXT(types);
    if (!rows_report_holder(request, shortest, holder))
        return false;
    report_bytes(report, "retained", (int64_t)holder->bytes);
    report_count(report, "count", (int64_t)holder->count);
    rows_list_tallies(request, "types", &holder->types,
                      request->argument_count ? SIZE_MAX : TYPES_IN_JSON);
    rows_append_tallies(&types, request->python, &holder->types, TYPES_IN_A_ROW);
    report_cell(report, "share", "%s", units_share(holder->bytes, heap->bytes).text);
    report_cell(report, "holds", "%s", request->argument_count ? "" : text_string(&types));
    return true;
}

static bool report_holders(struct request *request, const struct ranking *ranking, bool shared)
{
    const holder_list *holders = &ranking->holders;
    struct report *report = request->report;
    bool has_shared = false;
    vector_for_each (holder, holders)
        has_shared |= shared && holder->is_shared;
    if (has_shared)
        report_line_end(report);
    report_begin_table(report, shared ? "shared" : "holders", shared ? shared_columns : columns);
    vector_for_each (holder, holders) {
        if (holder->is_shared != shared || !report_begin_row(report))
            continue;
        if (!report_holder(request, &ranking->shortest, holder))
            return false;
        report_end(report);
    }
    report_end(report);
    if (has_shared)
        report_line(
            report, STYLE_FAINT,
            "That is in small holders, or has several; `obhead why --type TYPE` finds one.");
    return true;
}

static void report_whole(struct report *report, const struct heap *heap)
{
    report_count(report, "objects", heap->objects->count);
    report_bytes(report, "bytes", (int64_t)heap->bytes);
}

static bool report_largest(struct request *request)
{
    const struct ranking *ranking = cached_ranking(request->heap_cache);
    if (!ranking)
        return false;
    const struct heap *heap = ranking->shortest.graph->heap;
    report_whole(request->report, heap);
    return report_holders(request, ranking, false) && report_holders(request, ranking, true) &&
           heap_report_damage(request, heap);
}

static bool report_one(struct request *request)
{
    CLEANUP(ranking_free) struct ranking ranking = {0};
    const struct retention *retention = NULL;
    struct object object;
    object_id id = NO_OBJECT;
    if (!operand_object(request, request->arguments[0], &object) ||
        !(retention = cached_retention(request->heap_cache)) ||
        !heap_find_id(retention->graph->heap, object, &id) ||
        !ranking_make(retention, id, &ranking))
        return false;
    report_whole(request->report, retention->graph->heap);
    if (!report_holders(request, &ranking, false))
        return false;
    if (!report_is_json(request->report)) {
        report_line_end(request->report);
        rows_report_census(request, &ranking.holders.items->types, ranking.holders.items->bytes);
    }
    return heap_report_damage(request, retention->graph->heap);
}

static bool run(struct request *request)
{
    return request->argument_count ? report_one(request) : report_largest(request);
}

const struct command retained_command = {
    .name = "retained",
    .arguments = {{"OBJECT", VALUE_OBJECT, OPTIONAL}},
    .question = "What would be freed with it? Without OBJECT: the largest holders",
    .help =
        "An object retains itself and all that can be reached only through it. Without OBJECT,\n"
        "this is the leak report: it looks past modules and other objects that merely pass\n"
        "memory on, and lists the holders in which it gathers.",
    .examples = "obhead retained 4711\n"
                "obhead retained core.4711 shop.cache._RECENT",
    .text_rows = 15,
    .needs = NEEDS_HEAP,
    .run = run,
};
