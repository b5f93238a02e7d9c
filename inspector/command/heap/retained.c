/* The `retained` command: shows what one object keeps alive, or the largest holders. */
#include "command/heap/group_report.h"
#include "command/heap/native_rows.h"
#include "command/heap/node_operand.h"
#include "command/heap/rows.h"
#include "heap/heap_cache.h"
#include "report/units.h"

#define HOLDER \
    "{expression?{expression}{_root? ({_root})}|{kind?" GROUP_TITLE "|the whole process}}"
#define HOLDS "{_is_alone?|" TALLIES("types") "}"

static const struct column columns[] = {
    {"RETAINED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"NATIVE", NATIVE_CELL, COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"", INFERRED_MARK, COLUMN_OPTIONAL, STYLE_WARNING},
    {"HOLDER", HOLDER, COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {"HOLDS", HOLDS, COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
    {0},
};

static const struct column shared_columns[] = {
    {"SHARED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"NATIVE", NATIVE_CELL, COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"", INFERRED_MARK, COLUMN_OPTIONAL, STYLE_WARNING},
    {"AMONG THE PARTS OF", HOLDER, COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {"HOLDS", HOLDS, COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
    {0},
};

static bool report_holder(struct request *request, const struct shortest_paths *shortest,
                          const struct holder *holder, uint64_t all_bytes)
{
    struct report *report = request->report;
    const struct graph *graph = shortest->graph;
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
        rows_append_expression(report, &route, &expression);
        native_rows_mention_node(request, "object", graph, holder->id);
        rows_add_route(report, &route, &expression);
        rows_add_inferred_share(report, holder->inferred_bytes, holder->bytes);
    }
    report_bytes(report, "retained", (int64_t)holder->bytes);
    report_bytes(report, "python_bytes", (int64_t)(holder->bytes - holder->native_bytes));
    report_bytes(report, "native_bytes", (int64_t)holder->native_bytes);
    report_count(report, "count", (int64_t)holder->count);
    rows_list_tallies(request, "types", &holder->types,
                      request->argument_count ? SIZE_MAX : TYPES_PER_HOLDER);
    native_rows_list(report, "native", graph->native, &holder->native,
                     request->argument_count ? SIZE_MAX : TYPES_PER_HOLDER);
    report_string(report, "_share", units_share(holder->bytes, all_bytes).text);
    report_boolean(report, "_is_alone", request->argument_count);
    return true;
}

/* Reports the groups from `*next` on that are larger than `least`. */
static void report_groups(struct request *request, const group_list *groups, size_t *next,
                          uint64_t least, uint64_t all_bytes)
{
    for (; *next < groups->count && groups->items[*next].retained.bytes > least; ++*next)
        report_row (request->report)
            group_report(request, &groups->items[*next], all_bytes);
}

/* A summary has the groups among the holders, so that the largest of either comes first. */
static bool report_holders(struct request *request, const struct ranking *ranking, bool shared)
{
    struct report *report = request->report;
    uint64_t all_bytes = retention_of(cached_retention(request->heap_cache), NO_OBJECT);
    bool mixes_groups = !shared && report_is_summary(report);
    size_t next_group = 0;
    report_paragraph(report);
    report_table (report, shared ? "shared" : "holders", shared ? shared_columns : columns) {
        vector_for_each (holder, &ranking->holders) {
            if (mixes_groups && !holder->is_shared)
                report_groups(request, &ranking->groups, &next_group, holder->bytes, all_bytes);
            report_row_if (report, holder->is_shared == shared) {
                if (!report_holder(request, &ranking->shortest, holder, all_bytes))
                    return false;
            }
        }
        if (mixes_groups)
            report_groups(request, &ranking->groups, &next_group, 0, all_bytes);
    }
    if (shared) {
        report_sentence(report, STYLE_FAINT,
                        "{shared?No single large object keeps this memory alive; `obhead why "
                        "--type TYPE` finds a holder.}");
    } else if (!request->argument_count) {
        report_paragraph(report);
        report_table (report, "groups", columns)
            report_groups(request, &ranking->groups, &next_group, 0, all_bytes);
    }
    return true;
}

static bool rank_object(struct request *request, struct ranking *ranking)
{
    const struct retention *retention = NULL;
    object_id id = NO_OBJECT;
    return node_operand_find(request, request->arguments[0], &id) &&
           (retention = cached_retention(request->heap_cache)) &&
           ranking_make(retention, id, ranking);
}

static bool run(struct request *request)
{
    CLEANUP(ranking_free) struct ranking own = {0};
    bool has_object = request->argument_count;
    const char *by = request_option(request, "by");
    if (by)
        return has_object ? fail(ERROR_USAGE, "--by groups the whole heap; leave out the OBJECT")
                          : group_report_by(request, by);
    const struct ranking *ranking = has_object ? &own : cached_ranking(request->heap_cache);
    if (!ranking || (has_object && !rank_object(request, &own)))
        return false;
    const struct heap *heap = ranking->shortest.graph->heap;
    const struct native *native = ranking->shortest.graph->native;
    report_count(request->report, "objects", heap->objects->count);
    report_bytes(request->report, "bytes", (int64_t)heap->bytes);
    report_bytes(request->report, "native_bytes", (int64_t)native->bytes);
    if (!report_holders(request, ranking, false) ||
        (!has_object &&
         !(report_holders(request, ranking, true) && native_rows_report_unheld(request))))
        return false;
    if (has_object) {
        const struct holder *holder = own.holders.items;
        rows_report_census(request, "_types", &holder->types, holder->bytes);
        native_rows_report_names(request->report, "_native", native, &holder->native,
                                 holder->bytes);
    }
    return heap_report_damage(request, heap);
}

const struct command retained_command = {
    .name = "retained",
    .arguments = {{"OBJECT", VALUE_OBJECT, OPTIONAL}},
    .question = "What would be freed with it? Without OBJECT: the largest holders",
    .help =
        "An object retains itself and all that can be reached only through it. Without OBJECT,\n"
        "this is the leak report: it looks past modules and other objects that merely pass\n"
        "memory on, and lists the holders in which it gathers. Sizes include native memory, which\n"
        "is what C and C++ code has allocated for an object, and leave out untouched pages.\n"
        "Where no single object holds the memory, a row may be a group: the tasks or threads at\n"
        "one line, the instances of a class, a package, or the garbage. --by lists all groups of\n"
        "one kind. --by site needs a target that runs with tracemalloc.",
    .examples = "obhead retained 4711\n"
                "obhead retained 4711 --by task\n"
                "obhead retained core.4711 shop.cache._RECENT",
    .text_rows = 15,
    .options = {{.name = "by",
                 .value = "KIND",
                 .help = "list the groups of that kind",
                 .choices = {"type", "module", "task", "site"}}},
    .needs = NEEDS_HEAP,
    .run = run,
};
