/* The `diff` command: shows what grew between two targets, by region, type, holder and path. */
#include "command/heap/region_report.h"
#include "command/heap/rows.h"
#include "heap/shared_growth.h"
#include "target/relation.h"

static const struct column type_columns[] = {
    {"BYTES", "{bytes:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"COUNT", "{count:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_count", COLUMN_RIGHT, STYLE_FAINT},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {0},
};

static const struct column holder_columns[] = {
    {"RETAINED", "{retained:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_retained", COLUMN_RIGHT, STYLE_FAINT},
    {"NATIVE", "{new_native_bytes?{new_native_bytes}}", COLUMN_RIGHT | COLUMN_OPTIONAL,
     STYLE_FAINT},
    {"", INFERRED_MARK, COLUMN_OPTIONAL, STYLE_WARNING},
    {"HOLDER", "expression", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {0},
};

static const struct column native_columns[] = {
    {"NATIVE", "{bytes:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"BLOCKS", "{count:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_bytes", COLUMN_RIGHT, STYLE_FAINT},
    {"CLASS OR OWNER", "name", COLUMN_SHRINKS, STYLE_TYPE},
    {0},
};

static const struct column path_columns[] = {
    {"COUNT", "{count:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_count", COLUMN_RIGHT, STYLE_FAINT},
    {"TYPE", "type", COLUMN_SHRINKS, STYLE_TYPE},
    {"", INFERRED_MARK, COLUMN_OPTIONAL, STYLE_WARNING},
    {"THROUGH", "expression", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {0},
};

static void report_totals(struct report *report, const struct change *change)
{
    report_count(report, "count", change->count);
    report_bytes(report, "bytes", change->bytes);
    report_count(report, "new_count", change->new_count);
    report_bytes(report, "new_bytes", change->new_bytes);
}

static void report_changes(struct report *report, const change_list *types,
                           const change_list *native, const change_list *holders)
{
    report_paragraph(report);
    report_each_row (report, "types", type_columns, change, types) {
        report_string(report, "type", change->name);
        report_totals(report, change);
    }
    report_paragraph(report);
    report_each_row (report, "native", native_columns, change, native) {
        report_string(report, "name", change->name);
        report_totals(report, change);
    }
    report_paragraph(report);
    report_each_row (report, "holders", holder_columns, change, holders) {
        report_path(report, "expression", change->name);
        report_bytes(report, "retained", change->bytes);
        report_bytes(report, "new_retained", change->new_bytes);
        report_bytes(report, "new_native_bytes", change->native_bytes);
        report_boolean(report, "inferred", change->is_inferred);
        report_bytes(report, "new_inferred_bytes", change->inferred_bytes);
        rows_add_inferred_share(report, (uint64_t)change->inferred_bytes,
                                (uint64_t)change->new_bytes);
    }
}

static void report_shared(struct report *report, const struct shared_growth *shared)
{
    report_bytes(report, "shared", shared->bytes);
    report_paragraph(report);
    if (shared->is_much)
        report_sentence(report, STYLE_FAINT,
                        "No single large object keeps {shared:+} of the growth alive.");
    report_each_row (report, "paths", path_columns, path, &shared->paths) {
        report_string(report, "type", path->type);
        report_path(report, "expression", path->change.name);
        report_count(report, "count", path->change.count);
        report_count(report, "new_count", path->change.new_count);
        report_boolean(report, "inferred", path->change.is_inferred);
    }
}

static void report_relation(struct report *report, struct relation relation)
{
    static const char *const kinships[] = {
        [KINSHIP_UNKNOWN] = NULL,
        [KINSHIP_SAME_PROCESS] = "same",
        [KINSHIP_FORKED] = "forked",
        [KINSHIP_UNRELATED] = "unrelated",
    };
    report_string(report, "relation", kinships[relation.kinship]);
    report_boolean(report, "reversed", relation.is_reversed);
    report_boolean(report, "_by_file", relation.has_file_time);
    report_sentence(report, STYLE_WARNING,
                    "{relation=unrelated?The targets are unrelated processes, so a difference is "
                    "not growth.}"
                    "{relation=forked?The targets are different processes that fork() made from "
                    "one, so a difference may not be growth.}"
                    "{reversed?The targets are in the wrong order{_by_file?, to judge by the time "
                    "of a core's file}: OLD is the later one, so growth shows as a loss.}");
}

/* In a debugger the inferior is the newer target, and the argument names the older. */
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
    CLEANUP(vector_free) change_list native = {0};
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
    if (!request_flag(request, "no-holders") &&
        !((earlier = cached_retention_with_usage(old->heap_cache)) &&
          (later = cached_retention_with_usage(new->heap_cache)) &&
          growth_by_native_name(earlier->graph->native, later->graph->native, &native) &&
          growth_by_holder(earlier, later, &holders)))
        return false;

    CLEANUP(memory_growth_free) struct memory_growth memory = {0};
    if (later && !memory_growth_find(old->heap_cache, new->heap_cache, &memory))
        return false;

    report_relation(report, target_relation(old->target, new->target));
    report_paragraph(report);
    if (later)
        region_report_growth(report, &memory);
    report_paragraph(report);
    report_count(report, "objects", (int64_t)after->objects->count - before->objects->count);
    report_bytes(report, "bytes", (int64_t)(after->bytes - before->bytes));
    if (later) {
        const struct native *first = earlier->graph->native;
        const struct native *second = later->graph->native;
        report_bytes(report, "native_bytes", (int64_t)(second->bytes - first->bytes));
        report_bytes(report, "held_native_bytes",
                     (int64_t)(second->held_bytes - first->held_bytes));
    }
    report_sentence(
        report, STYLE_HEADING,
        "{objects:+} objects, {bytes:+}{native_bytes?, and {native_bytes:+} of native memory}");
    report_changes(report, &types, &native, &holders);
    struct shared_growth shared = {0};
    bool is_found = !later || shared_growth_find(earlier, later, &holders, &types, &shared);
    if (later && is_found)
        report_shared(report, &shared);
    vector_free(&shared.paths);
    return is_found && heap_report_damage(request, before) && heap_report_damage(request, after);
}

const struct command diff_command = {
    .name = "diff",
    .arguments = {{"NEW", VALUE_TARGET, REQUIRED}},
    .target_word = "OLD",
    .question = "What grew between two targets, and under which holders?",
    .help =
        "Compares two cores or processes: the regions that `memory` shows, types by their\n"
        "names, and the largest holders by their expressions. In GDB the inferior is the later\n"
        "of the two, and the argument the earlier.",
    .examples = "obhead diff monday.core tuesday.core\n"
                "obhead diff before.core 4711",
    .text_rows = 15,
    .options = {{.name = "no-holders", .help = "compare the types alone, which is quicker"}},
    .needs = NEEDS_HEAP,
    .run = run,
};
