#include "command/heap/native_rows.h"

#include "command/ref.h"
#include "heap/heap_cache.h"
#include "heap/native/tally.h"
#include "report/units.h"

enum {
    SMALLEST_SUMMARY_SHARE = 100 /* a summary leaves out what no object holds below this part */
};

static const struct column name_columns[] = {
    {"NATIVE", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"BLOCKS", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"CLASS OR OWNER", "name", COLUMN_SHRINKS, STYLE_TYPE},
    {0},
};

static const struct column unheld_columns[] = {
    {"NATIVE", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"BLOCKS", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"HELD BY NO OBJECT", "name", COLUMN_SHRINKS, STYLE_TYPE},
    {0},
};

static const struct column unreferenced_columns[] = {
    {"UNREFERENCED", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"BLOCKS", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"EACH", "size", COLUMN_RIGHT, STYLE_PLAIN},
    {"SUCH AS", "example", 0, STYLE_FAINT},
    {"CLASS", "{class}", COLUMN_SHRINKS | COLUMN_OPTIONAL, STYLE_TYPE},
    {0},
};

void native_rows_mention_node(struct request *request, const char *key, const struct graph *graph,
                              object_id id)
{
    struct report *report = request->report;
    const struct native_block *block = graph_block(graph, id);
    if (!block) {
        ref_mention(request, key, graph_address(graph, id));
        return;
    }
    report_record (report, key) {
        report_address(report, "address", block->start);
        report_string(report, "type", native_name(graph->native, block)->text);
        report_format(report, "repr", "<native block of %" PRIu64 " bytes>", block->size);
    }
}

static void add_name(struct report *report, const struct native_name *name)
{
    static const char *const kinds[] = {
        [NAME_CLASS] = "class", [NAME_OWNER] = "owner", [NAME_LIBRARY] = "library"};
    report_string(report, "name", name->text);
    report_string(report, "named_by", kinds[name->kind]);
}

void native_rows_report_block(struct request *request, const struct graph *graph, object_id id)
{
    struct report *report = request->report;
    const struct native_block *block = graph_block(graph, id);
    native_rows_mention_node(request, "object", graph, id);
    report_record (report, "block") {
        add_name(report, native_name(graph->native, block));
        report_bytes(report, "size", (int64_t)block->size);
    }
    report_sentence(report, STYLE_PLAIN,
                    "In a native block of {block.size} at {object.address}: {block.name@type}");
}

static void add_tally(struct report *report, const struct native *native, const struct tally *tally)
{
    add_name(report, native_tally_name(native, tally));
    report_count(report, "count", tally->count);
    report_bytes(report, "bytes", tally->bytes);
}

void native_rows_list(struct report *report, const char *key, const struct native *native,
                      const tally_list *tallies, size_t most)
{
    report_list (report, key)
        for (size_t i = 0; i < tallies->count && i < most; i++)
            report_record (report, NULL)
                add_tally(report, native, &tallies->items[i]);
}

static void report_tallies(struct report *report, const char *key, const struct column *columns,
                           const struct native *native, const tally_list *tallies, uint64_t bytes)
{
    report_paragraph(report);
    report_each_row (report, key, columns, tally, tallies) {
        add_tally(report, native, tally);
        report_string(report, "_share", units_share((uint64_t)tally->bytes, bytes).text);
    }
}

void native_rows_report_names(struct report *report, const char *key, const struct native *native,
                              const tally_list *tallies, uint64_t bytes)
{
    report_tallies(report, key, name_columns, native, tallies, bytes);
}

static void report_unreferenced(struct report *report, const struct native *native,
                                const struct unreferenced *unreferenced, uint64_t least)
{
    report_paragraph(report);
    report_table (report, "unreferenced", unreferenced_columns)
        vector_for_each (group, &unreferenced->groups)
            report_row_if (report, group->bytes >= least) {
                report_string(report, "class",
                              group->class ? native->names.items[group->class].text : NULL);
                report_bytes(report, "size", (int64_t)group->size);
                report_count(report, "count", (int64_t)group->count);
                report_bytes(report, "bytes", (int64_t)group->bytes);
                report_address(report, "example", group->example);
            }
    report_sentence(report, STYLE_FAINT,
                    "{unreferenced?Nothing in use points to these blocks, so C code has probably "
                    "leaked them.}");
}

bool native_rows_report_unheld(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(vector_free) tally_list tallies = {0};
    const struct retention *retention = cached_retention(request->heap_cache);
    if (!retention)
        return false;
    const struct native *native = retention->graph->native;
    const struct unreferenced *unreferenced = unreferenced_may_matter(native)
                                                  ? cached_unreferenced(request->heap_cache)
                                                  : &(struct unreferenced){0};
    if (!unreferenced || !native_tally_all(native, NATIVE_BY_LIBRARY, &tallies))
        return false;
    uint64_t bytes = retention_of(retention, NO_OBJECT);
    uint64_t least = report_is_summary(report) ? bytes / SMALLEST_SUMMARY_SHARE : 0;
    while (tallies.count && (uint64_t)tallies.items[tallies.count - 1].bytes < least)
        tallies.count--;
    report_tallies(report, "unheld", unheld_columns, native, &tallies, bytes);
    report_unreferenced(report, native, unreferenced, least);
    return true;
}
