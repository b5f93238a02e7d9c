/* The `snapshot` command: saves a running process as a self-contained core. */
#include "target/core/snapshot.h"

#include "command/command.h"
#include "layout/interpreter.h"
#include "layout/layout.h"

static void report_summary(struct report *report, const char *path, const char *name,
                           const struct snapshot_summary *summary)
{
    report_string(report, "file", path);
    report_integer(report, "file_bytes", (int64_t)summary->size);
    report_integer(report, "disk_bytes", (int64_t)summary->disk_size);
    report_integer(report, "threads", (int64_t)summary->thread_count);
    report_integer(report, "pause_microseconds", (int64_t)summary->pause_microseconds);
    report_string(report, "_target", name);
    report_format(report, "_disk", "%.1f MiB", (double)summary->disk_size / (1 << 20));
    report_format(report, "_pause", "%.1f ms", (double)summary->pause_microseconds / 1000);
    report_sentence(report, STYLE_PLAIN,
                    "Saved {_target} to {file}: {_disk} on disk, "
                    "{pause_microseconds?paused for {_pause}|not paused}");
}

/* A process whose layout is not known here is still worth saving: it may be known elsewhere. */
static bool serialize_layout(struct request *request, struct text *out, struct text *why_not)
{
    struct layout_options options = session_layout_options(request->session);
    if (!interpreter_find(request->target))
        return false;
    struct layout *layout = layout_create(request->target, &options);
    bool done = layout && layout_serialize(layout, request->target, out);
    layout_destroy(layout);
    enum error_code cause = error_last()->code;
    if (layout || options.layout_file || options.debug_file || cause == ERROR_NO_MEMORY ||
        cause == ERROR_CANCELLED)
        return done;
    text_append(why_not, error_last()->message);
    return text_check(why_not);
}

static bool run(struct request *request)
{
    const char *path = request_option(request, "output");
    SCOPED_TEXT(layout);
    SCOPED_TEXT(why_not);
    struct snapshot_summary summary;
    if (!serialize_layout(request, &layout, &why_not) ||
        !target_snapshot(request->target, path, layout.bytes, layout.length, &summary))
        return false;
    report_summary(request->report, path, target_describe(request->target)->name, &summary);
    report_boolean(request->report, "has_layout", layout.length > 0);
    report_text(request->report, "_why_not", &why_not);
    report_sentence(request->report, STYLE_WARNING,
                    "{has_layout?|The snapshot carries no layout: {_why_not}}");
    return true;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .question = "Save a core that needs no other file",
    .help = "Writes a standard core of a running process, which GDB opens too. It also holds the\n"
            "interpreter's layout and every library's constants, so obhead can read it where that\n"
            "Python is not installed. The process is paused only while its memory is copied.\n"
            "The file is sparse, is readable by you alone, and appears only once it is complete.",
    .examples = "obhead snapshot 4711 -o worker.core",
    .target_word = "PID",
    .needs = NEEDS_TARGET,
    .options = {OUTPUT_OPTION},
    .run = run,
};
