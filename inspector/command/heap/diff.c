#include "command/heap/commands.h"
#include "command/heap/rows.h"
#include "heap/growth.h"
#include "heap/heap_cache.h"
#include "report/units.h"

enum {
    SHARED_TYPES = 4,          /* of those that grew most, whose paths are looked for */
    SMALLEST_SHARED_PART = 10, /* each has at least one part in this many of the shared growth */
};

static const struct column type_columns[] = {
    {"BYTES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"COUNT", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_count", COLUMN_RIGHT, STYLE_FAINT},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {0},
};

static const struct column holder_columns[] = {
    {"RETAINED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_retained", COLUMN_RIGHT, STYLE_FAINT},
    {"", "mark", COLUMN_OPTIONAL, STYLE_WARNING},
    {"HOLDER", "expression", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {0},
};

static const struct column path_columns[] = {
    {"COUNT", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_count", COLUMN_RIGHT, STYLE_FAINT},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {"", "mark", COLUMN_OPTIONAL, STYLE_WARNING},
    {"THROUGH", "expression", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {0},
};

static const char *plus(int64_t number)
{
    return number > 0 ? "+" : "";
}

static void report_types(struct report *report, const change_list *changes)
{
    report_begin_table(report, "types", type_columns);
    vector_for_each (change, changes) {
        if (!report_begin_row(report))
            continue;
        report_string(report, "type", change->name);
        report_count(report, "count", change->count);
        report_bytes(report, "bytes", change->bytes);
        report_count(report, "new_count", change->new_count);
        report_bytes(report, "new_bytes", change->new_bytes);
        report_cell(report, "count", "%s%s", plus(change->count), units_count(change->count).text);
        report_cell(report, "bytes", "%s%s", plus(change->bytes), units_bytes(change->bytes).text);
        report_end(report);
    }
    report_end(report);
}

static void report_holders(struct report *report, const change_list *changes)
{
    if (changes->count)
        report_line_end(report);
    report_begin_table(report, "holders", holder_columns);
    vector_for_each (change, changes) {
        if (!report_begin_row(report))
            continue;
        report_string(report, "expression", change->name);
        report_bytes(report, "retained", change->bytes);
        report_bytes(report, "new_retained", change->new_bytes);
        report_boolean(report, "inferred", change->is_inferred);
        report_bytes(report, "new_inferred_bytes", change->inferred_bytes);
        rows_mark_inferred(report, change->is_inferred, (uint64_t)change->inferred_bytes,
                           (uint64_t)change->new_bytes);
        report_cell(report, "retained", "%s%s", plus(change->bytes),
                    units_bytes(change->bytes).text);
        report_end(report);
    }
    report_end(report);
}

static void report_path(struct report *report, const struct change *type, const struct change *path)
{
    if (!report_begin_row(report))
        return;
    report_string(report, "type", type->name);
    report_string(report, "expression", path->name);
    report_count(report, "count", path->count);
    report_count(report, "new_count", path->new_count);
    report_boolean(report, "inferred", path->is_inferred);
    rows_mark_inferred(report, path->is_inferred, 0, 0);
    report_cell(report, "count", "+%s", units_count(path->count).text);
    report_end(report);
}

/* What two holders share is retained by neither. Where that is much, paths stand in for holders. */
static bool report_shared(struct report *report, const struct retention *old,
                          const struct retention *new, const change_list *holders,
                          const change_list *types)
{
    int64_t growth = (int64_t)(new->graph->heap->bytes - old->graph->heap->bytes);
    int64_t shared = growth;
    vector_for_each (change, holders)
        shared -= change->bytes;
    report_bytes(report, "shared", shared);
    bool is_much = growth > 0 && shared > growth / 4;
    int64_t least = shared / SMALLEST_SHARED_PART;
    if (is_much) {
        report_line_end(report);
        report_line(report, STYLE_FAINT, "+%s is in small holders, or has several.",
                    units_bytes(shared).text);
    }
    report_begin_table(report, "paths", path_columns);
    for (size_t i = 0; is_much && i < min_u64(types->count, SHARED_TYPES); i++) {
        const struct change *type = &types->items[i];
        CLEANUP(vector_free) change_list paths = {0};
        if (type->bytes > least && type->count > 0 && !growth_by_path(old, new, type, &paths))
            return false;
        vector_for_each (path, &paths) {
            if (path == paths.items || path->bytes > least)
                report_path(report, type, path);
        }
    }
    report_end(report);
    return true;
}

/* A debugger's inferior is the present, so there the argument is the past. */
static bool open_both(struct request *request, struct subject **old, struct subject **new)
{
    struct subject *other = NULL;
    if (!cached_heap(request->heap_cache) ||
        !(other = request_open_other(request, request->arguments[0])) ||
        !cached_heap(other->heap_cache))
        return false;
    *old = request_has_host(request) ? other : request->subject;
    *new = request_has_host(request) ? request->subject : other;
    return true;
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(vector_free) change_list types = {0};
    CLEANUP(vector_free) change_list holders = {0};
    struct subject *old = NULL;
    struct subject *new = NULL;
    if (!open_both(request, &old, &new))
        return false;
    struct heap *before = cached_heap(old->heap_cache);
    struct heap *after = cached_heap(new->heap_cache);
    if (!growth_by_type(before, after, &types))
        return false;
    const struct retention *earlier = NULL;
    const struct retention *later = NULL;
    if (!request_flag(request, "no-holders") && !((earlier = cached_retention(old->heap_cache)) &&
                                                  (later = cached_retention(new->heap_cache)) &&
                                                  growth_by_holder(earlier, later, &holders)))
        return false;

    int64_t objects = (int64_t)after->objects->count - before->objects->count;
    int64_t bytes = (int64_t)(after->bytes - before->bytes);
    report_count(report, "objects", objects);
    report_bytes(report, "bytes", bytes);
    report_line(report, STYLE_HEADING, "%s%s objects, %s%s", plus(objects),
                units_count(objects).text, plus(bytes), units_bytes(bytes).text);
    if (types.count)
        report_line_end(report);
    report_types(report, &types);
    report_holders(report, &holders);
    return (!later || report_shared(report, earlier, later, &holders, &types)) &&
           heap_report_damage(request, before) && heap_report_damage(request, after);
}

const struct command diff_command = {
    .name = "diff",
    .arguments = {{"NEW", VALUE_TARGET, REQUIRED}},
    .target_word = "OLD",
    .question = "What grew between two targets, and under which holders?",
    .help = "Compares two cores or processes: types by their names, and the largest holders by\n"
            "their expressions. In GDB the inferior is the later of the two, and the argument the\n"
            "earlier.",
    .examples = "obhead diff monday.core tuesday.core\n"
                "obhead diff before.core 4711",
    .text_rows = 15,
    .options = {{.name = "no-holders", .help = "compare the types alone, which is quicker"}},
    .needs = NEEDS_HEAP,
    .run = run,
};
