/* The `waste` command: shows the memory that a change to the program could save. */
#include "heap/waste/waste.h"
#include "command/heap/rows.h"
#include "command/ref.h"
#include "heap/heap_cache.h"
#include "heap/waste/waste_paths.h"
#include "report/units.h"

static const struct repr_budget value_budget = {.bytes = 40, .instance_depth = 1};

static const struct {
    const char *name;
    const char *advice;
} kinds[] = {
    [WASTE_DUPLICATES] = {"duplicates",
                          "keep one object for each value, by sys.intern() or a dict"},
    [WASTE_OVERSIZED] = {"oversized", "make a new container from its items after removing many"},
    [WASTE_EMPTY] = {"empty", "store None, and make the container with its first item"},
    [WASTE_INSTANCE_DICTS] = {"instance-dicts", "give __slots__ to the class and to its bases"},
};

static const struct column columns[] = {
    {"SAVES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"KIND", "kind", 0, STYLE_PLAIN},
    {"COUNT", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {"", "{inferred?inferred}", COLUMN_OPTIONAL, STYLE_WARNING},
    {"HELD THROUGH", "{expression}{_root? ({_root})}{_part?  {@faint ({_part})}}", COLUMN_PASTED,
     STYLE_NAME},
    {0},
};

static void report_values(struct request *request, const struct heap *heap,
                          const struct saving *saving)
{
    struct report *report = request->report;
    report_list (report, "values")
        for (size_t i = 0; i < MAX_REPEATED_VALUES && saving->values[i].count; i++)
            report_record (report, NULL) {
                const struct repeated_value *value = &saving->values[i];
                ref_report(request, "object", object_set_address(heap->objects, value->id),
                           value_budget);
                report_count(report, "count", (int64_t)value->count);
                report_bytes(report, "bytes", (int64_t)value->bytes);
            }
}

static bool report_saving(struct request *request, struct sample_paths *paths,
                          const struct saving *saving)
{
    struct report *report = request->report;
    const struct heap *heap = paths->shortest.graph->heap;
    CLEANUP(waste_path_list_free) waste_path_list list = {0};
    if (!waste_paths_list(paths, saving, &list))
        return false;
    const struct waste_path *first = list.items;
    report_string(report, "kind", kinds[saving->kind].name);
    report_string(report, "type",
                  tally_name(request->python, &(struct tally){.class = saving->class}));
    report_count(report, "count", (int64_t)saving->count);
    report_bytes(report, "bytes", (int64_t)saving->bytes);
    report_string(report, "_share", units_share(saving->bytes, heap->bytes).text);
    rows_add_route(report, &first->route, &first->expression);
    if (first->bytes < saving->bytes / 10)
        report_string(report, "_part", "one of many paths");
    else if (first->bytes < saving->bytes / 10 * 9)
        report_format(report, "_part", "about %" PRIu64 "%%", first->bytes * 100 / saving->bytes);
    report_list (report, "paths")
        vector_for_each (path, &list)
            report_record (report, NULL) {
                rows_add_route(report, &path->route, &path->expression);
                report_bytes(report, "bytes", (int64_t)path->bytes);
            }
    report_values(request, heap, saving);

    /* Values are worth a line only where a few of them make up much of the saving. */
    if (saving->values->bytes >= saving->bytes / 100)
        report_sentence(report, STYLE_FAINT, "    {values* {count} of {object.repr}}");
    return true;
}

static void report_advice(struct report *report, const saving_list *savings)
{
    report_paragraph(report);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        bool is_shown = false;
        for (size_t i = 0; i < min_u64(savings->count, report_row_limit(report)); i++)
            is_shown |= savings->items[i].kind == kind;
        if (!is_shown)
            continue;
        report_record (report, "_advice") {
            report_string(report, "kind", kinds[kind].name);
            report_string(report, "advice", kinds[kind].advice);
            report_sentence(report, STYLE_FAINT, "{kind:<14}  {advice}");
        }
    }
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(saving_list_free) saving_list savings = {0};
    CLEANUP(sample_paths_free) struct sample_paths paths = {0};
    struct heap *heap = cached_heap(request->heap_cache);
    const struct graph *graph = NULL;
    if (!heap || !waste_find(heap, &savings) || !(graph = cached_graph(request->heap_cache)) ||
        !sample_paths_find(graph, &savings, report_row_limit(report), &paths))
        return false;
    uint64_t total = 0;
    vector_for_each (saving, &savings)
        total += saving->bytes;
    report_count(report, "objects", heap->objects->count);
    report_bytes(report, "bytes", (int64_t)heap->bytes);
    report_bytes(report, "savings", (int64_t)total);
    report_sentence(
        report, STYLE_HEADING,
        "{savings?{savings} of the objects' {bytes} could be saved|No waste is worth a change.}");
    report_paragraph(report);
    report_each_row (report, "waste", columns, saving, &savings) {
        if (!report_saving(request, &paths, saving))
            return false;
    }
    report_advice(report, &savings);
    return heap_report_damage(request, heap);
}

const struct command waste_command = {
    .name = "waste",
    .question = "Which memory could a change to the program save?",
    .help =
        "Finds equal strings, bytes, numbers and tuples that are stored many times; dicts, sets\n"
        "and lists that are far larger than their contents; masses of empty containers; and\n"
        "classes that __slots__ would shrink. Each row has the bytes that could be saved, and\n"
        "the path that holds most of them.",
    .examples = "obhead waste 4711",
    .text_rows = 15,
    .needs = NEEDS_HEAP,
    .run = run,
};
