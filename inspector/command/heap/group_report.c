#include "command/heap/group_report.h"

#include "command/heap/native_rows.h"
#include "command/heap/rows.h"
#include "heap/groups/groups.h"
#include "heap/heap_cache.h"
#include "report/units.h"

static const struct {
    const char *name;
    const char *heading;
    const char *members;
} kinds[] = {
    [GROUP_TYPE] = {"type", "TYPE", "INSTANCES"}, [GROUP_MODULE] = {"module", "PACKAGE", "MODULES"},
    [GROUP_TASK] = {"task", "IN", "COUNT"},       [GROUP_SITE] = {"site", "AT", "OBJECTS"},
    [GROUP_GARBAGE] = {.name = "garbage"},
};

void group_report(struct request *request, const struct node_group *group, uint64_t whole)
{
    struct report *report = request->report;
    const struct group_total *retained = &group->retained;
    report_string(report, "kind", kinds[group->kind].name);
    report_string(report, "name", group->name);
    report_count(report, "count", (int64_t)group->count);
    report_string(report, "member", group->member);
    report_bytes(report, "retained", (int64_t)retained->bytes);
    report_bytes(report, "inferred_bytes", (int64_t)retained->inferred_bytes);
    report_bytes(report, "python_bytes", (int64_t)(retained->bytes - retained->native_bytes));
    report_bytes(report, "native_bytes", (int64_t)retained->native_bytes);
    report_count(report, "objects", (int64_t)retained->objects);
    rows_list_tallies(request, "types", &retained->types, TYPES_PER_HOLDER);
    native_rows_list(report, "native", cached_graph(request->heap_cache)->native, &retained->native,
                     TYPES_PER_HOLDER);
    if (group->kind == GROUP_SITE) {
        report_bytes(report, "allocated", (int64_t)group->allocated);
        report_bytes(report, "traced_bytes", (int64_t)group->traced_bytes);
        report_count(report, "traced_blocks", (int64_t)group->traced_blocks);
    }
    report_string(report, "_share", units_share(retained->bytes, whole).text);
    rows_add_inferred_share(report, retained->inferred_bytes, retained->bytes);
}

bool group_report_by(struct request *request, const char *name)
{
    struct report *report = request->report;
    enum group_kind kind = GROUP_TYPE;
    while (strcmp(kinds[kind].name, name) != 0)
        kind++;
    const struct column columns[] = {
        {"ALLOCATED", "allocated", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
        {"RETAINED", "retained", COLUMN_RIGHT, STYLE_PLAIN},
        {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
        {"NATIVE", NATIVE_CELL, COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
        {"", INFERRED_MARK, COLUMN_OPTIONAL, STYLE_WARNING},
        {kinds[kind].members, "{count}{kind=task? {member}{count:s}}", COLUMN_RIGHT, STYLE_PLAIN},
        {kinds[kind].heading, "name", COLUMN_PASTED, STYLE_NAME},
        {"HOLDS", TALLIES("types"), COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
        {0},
    };
    CLEANUP(group_list_free) group_list groups = {0};
    const struct graph *graph = cached_graph(request->heap_cache);
    uint64_t whole = 0;
    if (!graph || !groups_measure(graph, kind, &groups, &whole))
        return false;
    report_count(report, "objects", graph->heap->objects->count);
    report_bytes(report, "bytes", (int64_t)graph->heap->bytes);
    report_bytes(report, "native_bytes", (int64_t)graph->native->bytes);
    report_each_row (report, "groups", columns, group, &groups)
        group_report(request, group, whole);
    report_sentence(report, STYLE_FAINT,
                    "{groups?Rows overlap where one group holds the members of another.}");
    return heap_report_damage(request, graph->heap);
}
