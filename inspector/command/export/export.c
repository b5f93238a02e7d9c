/* The `export` command: writes the heap as a heap snapshot or as folded stacks. */
#include "command/export/destination.h"
#include "heap/heap_cache.h"
#include "report/folded.h"
#include "report/heapsnapshot.h"

static bool write_heapsnapshot(struct request *request, struct labeler *labeler,
                               struct export_file *file)
{
    struct heapsnapshot_summary summary;
    const struct graph *graph = cached_graph(request->heap_cache);
    if (!graph ||
        !heapsnapshot_write(file, graph, labeler, request_flag(request, "addresses"), &summary))
        return false;
    report_count(request->report, "references", (int64_t)summary.references);
    if (summary.oversized)
        report_incomplete(request->report,
                          "the object at " ADDRESS " is shown as 4 GiB, the most that DevTools "
                          "takes; --format folded has its whole size",
                          summary.oversized);
    return true;
}

static bool write_folded(struct request *request, struct labeler *labeler, struct export_file *file)
{
    CLEANUP(vector_free) flame_list flames = {0};
    uint64_t stacks = 0;
    const struct retention *retention = cached_retention(request->heap_cache);
    if (!retention || !flames_make(retention, labeler, &flames) ||
        !folded_write(file, &flames, &stacks))
        return false;
    report_count(request->report, "stacks", (int64_t)stacks);
    return true;
}

struct format {
    const char *name;
    bool (*write)(struct request *request, struct labeler *labeler, struct export_file *file);
    const char *viewer;
};

static const struct format heapsnapshot = {
    "heapsnapshot", write_heapsnapshot,
    "Load it in the Memory panel of Chrome's DevTools, which lists files named *.heapsnapshot."};
static const struct format folded = {"folded", write_folded,
                                     "Give it to a flame-graph tool; its numbers are bytes."};

static bool choose_format(const struct request *request, const struct format **format)
{
    const char *name = request_option(request, "format");
    *format = !strcmp(name, folded.name) ? &folded : &heapsnapshot;
    return *format == &heapsnapshot || !request_flag(request, "addresses") ||
           fail(ERROR_USAGE, "--format %s merges objects; leave --addresses out", name);
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(export_file_close) struct export_file file = {0};
    CLEANUP(labeler_free) struct labeler labeler = {0};
    const struct format *format = NULL;
    const struct graph *graph = NULL;
    if (!choose_format(request, &format) || !destination_create(request, &file) ||
        !(graph = cached_graph(request->heap_cache)) ||
        !labeler_start_for_graph(&labeler, graph, request_flag(request, "values")) ||
        !format->write(request, &labeler, &file) || !destination_publish(request, &file))
        return false;

    const struct heap *heap = graph->heap;
    report_string(report, "format", format->name);
    report_count(report, "objects", heap->objects->count);
    report_bytes(report, "bytes", (int64_t)heap->bytes);
    report_bytes(report, "native_bytes", (int64_t)graph->native->bytes);
    report_boolean(report, "values", labeler.shows_values);
    report_sentence(report, STYLE_PLAIN,
                    "Saved {objects} objects of {bytes}, and {native_bytes} of native memory, to "
                    "{file} ({file_bytes})");
    report_sentence(report, STYLE_FAINT, format->viewer);
    report_sentence(report, STYLE_WARNING,
                    "{values?The file holds the program's data, secrets included.}");
    return heap_report_damage(request, heap);
}

const struct command export_command = {
    .name = "export",
    .question = "Write the heap to a file for a viewer",
    .help = "heapsnapshot is every object and reference, for the Memory panel of Chrome's\n"
            "DevTools. folded is retained size by holder, for flame-graph tools. Either has the\n"
            "names of types, modules, attributes and variables, but no values or dict keys unless\n"
            "you add --values. The file is readable by you alone, and appears once it is complete.",
    .examples = "obhead export 4711 --format heapsnapshot -o worker.heapsnapshot\n"
                "obhead export core.4711 --format folded -o worker.folded",
    .options = {{"format",
                 "F",
                 "for DevTools, or for a flame graph",
                 {"heapsnapshot", "folded"},
                 .is_required = true},
                OUTPUT_OPTION,
                {.name = "values",
                 .help = "add dict keys, strings and numbers, which may be secret"},
                {.name = "addresses",
                 .help = "add each object's address to its name (heapsnapshot)"}},
    .needs = NEEDS_HEAP,
    .run = run,
};
