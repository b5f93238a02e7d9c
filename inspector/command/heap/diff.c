#include "command/heap/commands.h"
#include "command/heap/study.h"
#include "heap/growth.h"
#include "report/units.h"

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
    {"HOLDER", "expression", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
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
        report_cell(report, "retained", "%s%s", plus(change->bytes),
                    units_bytes(change->bytes).text);
        report_end(report);
    }
    report_end(report);
}

/* An object that two holders share is retained by neither. */
static void report_shared(struct report *report, int64_t growth, const change_list *holders,
                          const change_list *types)
{
    int64_t shared = growth;
    vector_for_each (change, holders)
        shared -= change->bytes;
    report_bytes(report, "shared", shared);
    if (growth <= 0 || shared <= growth / 4 || !types->count)
        return;
    report_line_end(report);
    report_line(report, STYLE_FAINT,
                "+%s is in small holders, or has several; `obhead why --type %s` finds one.",
                units_bytes(shared).text, types->items[0].name);
}

/* A debugger's inferior is the present, so there the argument is the past. */
static bool open_both(struct request *request, struct subject **old, struct subject **new)
{
    struct subject *other = NULL;
    if (!study_heap(request, request->subject) ||
        !(other = request_open_other(request, request->arguments[0])) ||
        !study_heap(request, other))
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
    struct heap *before = study_heap(request, old);
    struct heap *after = study_heap(request, new);
    if (!growth_by_type(before, after, &types))
        return false;
    if (!request_flag(request, "no-holders")) {
        const struct retention *earlier = study_retention(request, old);
        const struct retention *later = earlier ? study_retention(request, new) : NULL;
        if (!later || !growth_by_holder(earlier, later, &holders))
            return false;
    }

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
    if (!request_flag(request, "no-holders"))
        report_shared(report, bytes, &holders, &types);
    return study_conclude(request, before) && study_conclude(request, after);
}

const struct command diff_command = {
    .name = "diff",
    .usage = "NEW",
    .target_word = "OLD",
    .question = "What grew between two targets, and under which holders?",
    .help = "Compares two cores or processes: types by their names, and the largest holders by\n"
            "their expressions. In GDB the inferior is the later of the two, and the argument the\n"
            "earlier.",
    .examples = "obhead diff monday.core tuesday.core\n"
                "obhead diff before.core 4711",
    .min_arguments = 1,
    .max_arguments = 1,
    .text_rows = 15,
    .options = {{.name = "no-holders", .help = "compare the types alone, which is quicker"}},
    .run = run,
};
