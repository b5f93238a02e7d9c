/* The `snapshot` command: saves a running process as a self-contained core. */
#include "command/builds/snapshot.h"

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
bool snapshot_job_prepare(struct request *request, struct snapshot_job *job)
{
    struct layout_options options = session_layout_options(request->session);
    if (!interpreter_find(request->target))
        return false;
    struct layout *layout = layout_create(request->target, &options);
    bool done = layout && layout_serialize(layout, request->target, &job->layout);
    layout_destroy(layout);
    enum error_code cause = error_last()->code;
    if (layout || options.layout_file || options.debug_file || cause == ERROR_NO_MEMORY ||
        cause == ERROR_CANCELLED)
        return done;
    text_append(&job->why_not, error_last()->message);
    return text_check(&job->why_not);
}

void snapshot_job_free(struct snapshot_job *job)
{
    text_free(&job->layout);
    text_free(&job->why_not);
}

bool snapshot_job_save(struct request *request, struct snapshot_job *job)
{
    return target_snapshot(request->target, request_option(request, "output"), job->layout.bytes,
                           job->layout.length, &job->summary);
}

void snapshot_job_report(struct request *request, const struct snapshot_job *job)
{
    report_summary(request->report, request_option(request, "output"),
                   target_describe(request->target)->name, &job->summary);
    report_boolean(request->report, "has_layout", job->layout.length > 0);
    report_text(request->report, "_why_not", &job->why_not);
    report_sentence(request->report, STYLE_WARNING,
                    "{has_layout?|The snapshot carries no layout: {_why_not}}");
}

static bool run(struct request *request)
{
    CLEANUP(snapshot_job_free) struct snapshot_job job = {0};
    if (!snapshot_job_prepare(request, &job) || !snapshot_job_save(request, &job))
        return false;
    snapshot_job_report(request, &job);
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
