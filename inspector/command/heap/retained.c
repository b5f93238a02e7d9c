/* The `retained` command: shows what one object keeps alive, or the largest holders. */
#include "command/heap/rows.h"
#include "command/operand.h"
#include "command/ref.h"
#include "heap/heap_cache.h"
#include "report/units.h"

enum {
    TYPES_PER_HOLDER = 20
};

#define HOLDER "{expression?{expression}{_root? ({_root})}|the whole process}"
#define HOLDS "{_is_alone?|" TALLIES("types") "}"

static const struct column columns[] = {
    {"RETAINED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"", INFERRED_MARK, COLUMN_OPTIONAL, STYLE_WARNING},
    {"HOLDER", HOLDER, COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {"HOLDS", HOLDS, COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
    {0},
};

static const struct column shared_columns[] = {
    {"SHARED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"", INFERRED_MARK, COLUMN_OPTIONAL, STYLE_WARNING},
    {"AMONG THE PARTS OF", HOLDER, COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {"HOLDS", HOLDS, COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
    {0},
};

static bool report_holder(struct request *request, const struct shortest_paths *shortest,
                          const struct holder *holder)
{
    struct report *report = request->report;
    const struct heap *heap = shortest->graph->heap;
    CLEANUP(route_free) struct route route = {0};
    SCOPED_TEXT(expression);
    report_bytes(report, "inferred_bytes", (int64_t)holder->inferred_bytes);
    if (!holder->id) {
        report_boolean(report, "inferred", false);
        report_null(report, "object");
        report_null(report, "expression");
    } else {
        if (!route_make(shortest, holder->id, &route))
            return false;
        route_append_expression(&route, &expression);
        ref_mention(request, "object", object_set_address(heap->objects, holder->id));
        rows_add_route(report, &route, &expression);
        rows_add_inferred_share(report, holder->inferred_bytes, holder->bytes);
    }
    report_bytes(report, "retained", (int64_t)holder->bytes);
    report_count(report, "count", (int64_t)holder->count);
    rows_list_tallies(request, "types", &holder->types,
                      request->argument_count ? SIZE_MAX : TYPES_PER_HOLDER);
    report_string(report, "_share", units_share(holder->bytes, heap->bytes).text);
    report_boolean(report, "_is_alone", request->argument_count);
    return true;
}

static bool report_holders(struct request *request, const struct ranking *ranking, bool shared)
{
    const holder_list *holders = &ranking->holders;
    struct report *report = request->report;
    report_paragraph(report);
    report_table (report, shared ? "shared" : "holders", shared ? shared_columns : columns)
        vector_for_each (holder, holders)
            report_row_if (report, holder->is_shared == shared) {
                if (!report_holder(request, &ranking->shortest, holder))
                    return false;
            }
    if (shared)
        report_sentence(report, STYLE_FAINT,
                        "{shared?No single large object keeps this memory alive; `obhead why "
                        "--type TYPE` finds a holder.}");
    return true;
}

static bool rank_object(struct request *request, struct ranking *ranking)
{
    const struct retention *retention = NULL;
    struct object object;
    object_id id = NO_OBJECT;
    return operand_object(request, request->arguments[0], &object) &&
           (retention = cached_retention(request->heap_cache)) &&
           heap_find_id(retention->graph->heap, object, &id) &&
           ranking_make(retention, id, ranking);
}

static bool run(struct request *request)
{
    CLEANUP(ranking_free) struct ranking own = {0};
    bool has_object = request->argument_count;
    const struct ranking *ranking = has_object ? &own : cached_ranking(request->heap_cache);
    if (!ranking || (has_object && !rank_object(request, &own)))
        return false;
    const struct heap *heap = ranking->shortest.graph->heap;
    report_count(request->report, "objects", heap->objects->count);
    report_bytes(request->report, "bytes", (int64_t)heap->bytes);
    if (!report_holders(request, ranking, false) ||
        (!has_object && !report_holders(request, ranking, true)))
        return false;
    if (has_object)
        rows_report_census(request, "_types", &own.holders.items->types, own.holders.items->bytes);
    return heap_report_damage(request, heap);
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
