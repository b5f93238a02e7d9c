#include "command/diagnosis/diagnosis_report.h"

#include "command/command_line.h"
#include "command/diagnosis/wait_problems.h"
#include "command/threads/frame_report.h"
#include "command/threads/wait_report.h"
#include "layout/release.h"

enum {
    LONGEST_TITLE = 48,
    LONGEST_MESSAGE_LINE = 400,
    MOST_CYCLE_FRAMES = 8,
    MOST_DEADLOCKS_SHOWN = 3,
};

static const char heading[] =
    "{@heading {_title?{_title}|Process}{pid? ({pid})}:} Python {python}"
    "{threads?, {threads} thread{threads:s}}{tasks?, {tasks} task{tasks:s}}"
    "{resident?, {resident} resident|{_touched?, {_touched} in use}}{_sent?, ended by {signal} "
    "from outside}";

/* The program's folder and its script's are left out, so that a cut title still has their names. */
static void append_title(struct text *out, const struct command_line *line)
{
    const char *first = text_string(&line->words);
    for (const char *word = first; word < first + line->words.length; word += strlen(word) + 1) {
        bool is_path = !strchr(word, ' ') && *word != '-' && *basename(word);
        text_printf(out, "%s%s", out->length ? " " : "", is_path ? basename(word) : word);
    }
    text_truncate(out, strcspn(text_string(out), "\n"));
    text_shorten(out, LONGEST_TITLE);
}

static size_t count_threads(const struct stack_snapshot *snapshot)
{
    size_t count =
        snapshot->reader.python ? target_thread_count(snapshot->reader.python->target) : 0;
    return count ? count : snapshot->owners.count;
}

static void report_heading(struct request *request, const struct diagnosis *diagnosis)
{
    struct report *report = request->report;
    const struct target_description *target = target_describe(request->target);
    const struct memory_regions *regions = &diagnosis->regions;
    CLEANUP(command_line_free) struct command_line line = {0};
    SCOPED_TEXT(title);
    SCOPED_TEXT(version);
    SCOPED_TEXT(signal);
    target_command_line(request->target, &line);
    append_title(&title, &line);
    release_append_version(&version, request->python->version);
    if (diagnosis->crash.signal)
        signal_format(&signal, diagnosis->crash.signal);
    /* --children has given these two already. */
    if (!request->digest) {
        report_integer_or_null(report, "pid", target->pid, target->pid);
        command_line_report(report, &line);
    }
    report_data(report, "_title", report_is_redacted(report) ? NULL : title.bytes);
    report_text(report, "python", &version);
    report_string(report, "signal", signal.bytes);
    report_boolean(report, "_sent", signal.length && !diagnosis->crash.kind);
    report_count(report, "threads", (int64_t)count_threads(&diagnosis->threads));
    report_count(report, "tasks", (int64_t)diagnosis->tasks.owners.count);
    if (diagnosis->has_regions && regions->residency->source == RESIDENCY_MEASURED)
        report_bytes(report, "resident", (int64_t)footprint_resident(regions->total));
    else
        report_null(report, "resident");
    report_bytes(report, "_touched", (int64_t)footprint_touched(regions->total));
    report_sentence(report, STYLE_PLAIN, heading);
}

void diagnosis_report_summary(struct report *report, const char *summary, const char *message)
{
    SCOPED_TEXT(line);
    SCOPED_TEXT(whole);
    report_path(report, "_summary", summary);
    if (!message || report_is_redacted(report))
        report_path(report, "summary", summary);
    if (!message)
        return;
    text_append_bytes(&line, message, strcspn(message, "\n"));
    text_shorten(&line, LONGEST_MESSAGE_LINE);
    text_printf(&whole, "%s: %s", summary, text_string(&line));
    if (!report_is_redacted(report))
        report_data_text(report, "summary", &whole);
    report_data_text(report, "_first_line", &line);
    report_data(report, "message", message);
}

static void report_frames(struct report *report, const char *key, const frame_references *frames,
                          bool skips_c)
{
    size_t shown = min_u64(frames->count, report_is_summary(report) ? MOST_CYCLE_FRAMES : SIZE_MAX);
    report_list (report, key) {
        report_indent(report, 4);
        for (size_t i = 0; i < shown; i++) {
            if (!skips_c || !frames->items[i]->code->is_native)
                report_record (report, NULL)
                    frame_report(report, frames->items[i]);
        }
    }
    if (shown < frames->count)
        report_sentence(report, STYLE_FAINT, "    …");
}

static void report_place(struct report *report, const struct problem *problem,
                         const struct crash *crash)
{
    SCOPED_TEXT(signal);
    const struct stack_owner *thread = problem->owner;
    const frame_references *frames = problem->frames;
    signal_format(&signal, crash->signal);
    report_text(report, "_signal", &signal);
    report_record (report, "thread")
        who_add(report, (struct who){WHO_THREAD, (uint64_t)thread->thread.state->id, thread->name,
                                     .fate = WHO_EXISTS});
    report_sentence(report, STYLE_PLAIN,
                    "  Thread {thread.id}{thread.name? {@name \"{thread.name}\"}} took {_signal}"
                    "{_has_cycle? in this cycle of calls, the outermost first}:");
    if (problem->cycle)
        report_frames(report, "cycle", problem->cycle, false);
    if (problem->cycle && frames->count && !frames->items[frames->count - 1]->code->is_native)
        report_sentence(report, STYLE_PLAIN, "  Its innermost Python frames:");
    report_frames(report, "frames", frames, problem->cycle && report_is_summary(report));
}

static void report_problem(struct report *report, const struct problem *problem,
                           const struct diagnosis *diagnosis)
{
    const char *first = text_string(&problem->evidence);
    report_string(report, "kind", problem_kind_name(problem->kind));
    diagnosis_report_summary(report, text_string(&problem->summary), problem->message);
    report_string(report, "signature", text_string(&problem->signature));
    if (problem->has_address)
        report_format(report, "address", ADDRESS, problem->address);
    if (problem->bytes)
        report_bytes(report, "bytes", (int64_t)problem->bytes);
    report_boolean(report, "_has_cycle", problem->cycle);
    report_paragraph(report);
    report_sentence(report, problem_kind_is_grave(problem->kind) ? STYLE_WARNING : STYLE_HEADING,
                    SUMMARY_LINE);
    if (problem->frames)
        report_place(report, problem, &diagnosis->crash);
    if (problem->deadlock)
        report_list (report, "members")
            for (size_t i = 0; i < problem->deadlock->member_count; i++)
                report_record (report, NULL)
                    who_add(report, stack_owner_who(problem->deadlock->members[i]));
    report_list (report, "evidence")
        for (const char *line = first; line < first + problem->evidence.length;
             line += strlen(line) + 1)
            report_path(report, NULL, line);
    report_path(report, "next", text_string(&problem->next));
    report_sentence(report, STYLE_PLAIN, "{evidence?  {evidence* {}|\n  }}");
    if (problem == diagnosis->problems.all.items ||
        !text_equals(&problem[-1].next, text_string(&problem->next)))
        report_sentence(report, STYLE_PLAIN, "  {@faint Next:} {next}");
}

static void report_problems(struct report *report, const struct diagnosis *diagnosis)
{
    int64_t deadlocks = 0;
    report_table (report, "findings", NULL)
        vector_for_each (problem, &diagnosis->problems.all)
            report_row_if (report, !problem->deadlock || ++deadlocks <= MOST_DEADLOCKS_SHOWN ||
                                       !report_is_summary(report))
                report_problem(report, problem, diagnosis);
    if (deadlocks <= MOST_DEADLOCKS_SHOWN)
        return;
    report_count(report, "_more", deadlocks - MOST_DEADLOCKS_SHOWN);
    report_paragraph(report);
    report_sentence(report, STYLE_WARNING,
                    "{_more} more deadlock{_more:s}; `obhead stack` and `obhead tasks` show all.");
}

static struct stack_owner *find_main_thread(const struct stack_snapshot *threads)
{
    vector_for_each (owner, &threads->owners) {
        if (owner->thread.state == threads->threads.threads.items && owner->frames.count)
            return owner;
    }
    return NULL;
}

/* Says what was checked and found in order, and never claims that of a part with a gap. */
static void report_health(struct report *report, struct diagnosis *diagnosis)
{
    SCOPED_TEXT(main_line);
    struct stack_owner *main_thread = find_main_thread(&diagnosis->threads);
    bool has_gap = false;
    for (size_t part = 0; part < PART_COUNT; part++)
        has_gap |= diagnosis->gaps[part].length != 0;
    /* After a signal's handler, a thread no longer shows what it was doing. */
    if (main_thread && !diagnosis->crash.fault.frame)
        wait_problems_append_owner(&main_line, main_thread);
    report_path(report, "_main", main_line.bytes);
    report_count(report, "_objects", diagnosis->heap ? diagnosis->heap->objects->count : 0);
    report_boolean(report, "_has_gap", has_gap);
    report_boolean(report, "_has_findings", diagnosis->problems.all.count);
    report_paragraph(report);
    report_sentence(
        report, STYLE_PLAIN,
        "{@heading No crash, deadlock or corruption{_has_gap? in what could be read| in "
        "{_objects} objects}{_has_findings?|{_has_gap?|, and no large use of memory}}.}"
        "{_main?\n  {_main}}");
}

void diagnosis_report_gaps(struct report *report, const struct diagnosis *diagnosis,
                           const char *name)
{
    static const char *const parts[] = {[PART_CRASH] = "the crash",
                                        [PART_THREADS] = "the threads",
                                        [PART_TASKS] = "the tasks",
                                        [PART_CORRUPTION] = "the heap",
                                        [PART_MEMORY] = "the use of memory"};
    for (size_t part = 0; part < PART_COUNT; part++) {
        if (diagnosis->gaps[part].length)
            report_incomplete(report, "%s%s%s could not be read in full: %s", name ? name : "",
                              name ? ": " : "", parts[part], diagnosis->gaps[part].bytes);
    }
}

void diagnosis_report(struct request *request, struct diagnosis *diagnosis)
{
    struct report *report = request->report;
    report_heading(request, diagnosis);
    if (diagnosis_is_grave(diagnosis))
        report_check_failed(report);
    else if (!diagnosis->gaps[PART_CRASH].length)
        report_health(report, diagnosis);
    report_problems(report, diagnosis);
    diagnosis_report_gaps(report, diagnosis, NULL);
}
