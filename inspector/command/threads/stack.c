#include "command/threads/commands.h"
#include "command/threads/frames.h"
#include "command/threads/likeness.h"
#include "command/threads/steady.h"
#include "command/threads/thread_picture.h"

enum {
    FRAME_INDENT = 2,
    TRACEBACK_INDENT = 4,
};

/* Its heading has more to say than who it is. */
static bool stands_out(const struct thread_picture *picture)
{
    return picture->thread.is_attached || picture->fatal_signal || !picture->thread.state ||
           picture->damage || picture->raised.type || picture->handled.type;
}

static bool group_threads(struct thread_pictures *pictures)
{
    CLEANUP(address_map_free) struct address_map groups = {0};
    vector_for_each (picture, &pictures->threads) {
        picture->likeness = (struct likeness){.owner = picture,
                                              .frames = &picture->frames,
                                              .trait = picture->thread.interpreter.address};
        if (!stands_out(picture) && !likeness_join(&groups, &picture->likeness))
            return false;
    }
    return true;
}

static void report_thread_keys(struct report *report, const struct thread_picture *picture)
{
    const struct thread *thread = &picture->thread;
    SCOPED_TEXT(signal);
    if (thread->id)
        report_integer(report, "id", thread->id);
    else
        report_null(report, "id");
    report_string(report, "name", thread->name);
    report_address(report, "ident", thread->ident);
    report_address(report, "thread_state", thread->state);
    if (thread->state)
        report_integer(report, "interpreter", thread->interpreter.id);
    else
        report_null(report, "interpreter");
    report_boolean(report, "holds_gil", thread->holds_gil);
    report_boolean(report, "attached", thread->is_attached);
    if (picture->fatal_signal)
        signal_spell(&signal, picture->fatal_signal);
    report_string(report, "signal", signal.bytes);
}

static void name_thread(struct report *report, const struct thread_picture *picture)
{
    SCOPED_TEXT(id);
    thread_spell(&id, &picture->thread);
    report_span(report, STYLE_HEADING, "%s", text_string(&id));
    if (picture->thread.name)
        report_span(report, STYLE_NAME, " \"%s\"", picture->thread.name);
}

static void report_who(struct report *report, const struct thread_picture *picture)
{
    if (picture->likeness.next)
        report_span(report, STYLE_HEADING, "%zu threads: ", picture->likeness.follower_count + 1);
    else
        report_span(report, STYLE_HEADING, "Thread ");
    name_thread(report, picture);
    for (const struct likeness *alike = picture->likeness.next; alike; alike = alike->next) {
        report_span(report, STYLE_PLAIN, ", ");
        name_thread(report, alike->owner);
    }
}

static void report_heading(struct request *request, const struct thread_picture *picture)
{
    struct report *report = request->report;
    const struct thread *thread = &picture->thread;
    const struct target_description *target = target_describe(request->target);
    report_who(report, picture);
    /* As an RLock among the locals names its owner. */
    if (request_flag(request, "locals") && thread->ident && !picture->likeness.next)
        report_span(report, STYLE_FAINT, "  ident %" PRIu64, thread->ident);
    if (thread->interpreter.id)
        report_span(report, STYLE_PLAIN, "  in interpreter %" PRId64, thread->interpreter.id);
    if (thread->is_attached)
        report_span(report, STYLE_WARNING, thread->holds_gil ? "  holds the GIL" : "  is attached");
    if (picture->fatal_signal) {
        SCOPED_TEXT(signal);
        signal_spell(&signal, picture->fatal_signal);
        if (target->has_fault_address)
            text_printf(&signal, " at " ADDRESS, target->fault_address);
        report_span(report, STYLE_WARNING, "  took %s", text_string(&signal));
    }
    report_line_end(report);
}

static void report_exception(struct report *report, const char *key, const char *verb,
                             const struct exception_picture *exception)
{
    if (!exception->type) {
        report_null(report, key);
        return;
    }
    const char *value = exception->value ? text_string(&exception->value->repr) : "";
    report_span(report, STYLE_WARNING, "%*s%s ", FRAME_INDENT, "", verb);
    if (exception->is_bare_argument)
        report_line(report, STYLE_PLAIN, "%s(%s)", exception->type, value);
    else
        report_line(report, STYLE_PLAIN, "%s", value);
    report_begin_record(report, key);
    report_string(report, "type", exception->type);
    kept_ref_report(report, "value", exception->value);
    picture_report_all(report, "traceback", &exception->traceback, TRACEBACK_INDENT);
    report_end(report);
}

static void report_thread(struct request *request, const struct thread_picture *picture)
{
    struct report *report = request->report;
    report_thread_keys(report, picture);
    report_heading(request, picture);
    picture_report_all(report, "frames", &picture->frames, FRAME_INDENT);
    if (request_flag(request, "native"))
        report_boolean(report, "unwound", !picture->unwinding_ended_early);
    if (picture->unwinding_ended_early)
        report_line(report, STYLE_WARNING, "  Not all of its C frames could be unwound.");
    if (picture->damage) {
        report_string(report, "damage", picture->damage);
        report_line(report, STYLE_WARNING, "  Frames are missing: %s", picture->damage);
    } else if (!picture->frames.count) {
        report_line(report, STYLE_FAINT, "  It runs no Python code; --native shows its C frames.");
    }
    report_exception(report, "raising", "Raising", &picture->raised);
    report_exception(report, "handling", "Handling", &picture->handled);
}

static void report_threads(struct request *request, const struct thread_pictures *pictures)
{
    struct report *report = request->report;
    report_begin_table(report, "threads", NULL);
    vector_for_each (picture, &pictures->threads) {
        if (picture->likeness.follows || !report_begin_row(report))
            continue;
        if (picture != pictures->threads.items)
            report_line_end(report);
        report_thread(request, picture);
        report_end(report);
    }
    report_end(report);
    report_integer(report, "other_threads", (int64_t)pictures->left_out);
    if (pictures->left_out && pictures->threads.count)
        report_line_end(report);
    if (pictures->left_out)
        report_line(report, STYLE_FAINT,
                    "Threads that Python does not know: %zu; --native shows them.",
                    pictures->left_out);
}

static bool run(struct request *request)
{
    CLEANUP(album_free) struct album album = frames_album(request);
    struct thread_pictures pictures = {0};
    bool read = steady_read(&album, (struct steady_reader){thread_pictures_take,
                                                           thread_pictures_free, &pictures}) &&
                (frames_show_all(request) || group_threads(&pictures));
    vector_for_each (picture, &pictures.threads)
        read = read && frames_find_sources(&album, &picture->frames) &&
               frames_find_sources(&album, &picture->raised.traceback) &&
               frames_find_sources(&album, &picture->handled.traceback);
    if (read)
        report_threads(request, &pictures);
    thread_pictures_free(&pictures);
    return read;
}

const struct command stack_command = {
    .name = "stack",
    .usage = "",
    .question = "What is each thread doing?",
    .help = "Lists the Python frames of every thread of every interpreter, innermost first, with\n"
            "who holds the GIL, who took a fatal signal, and the exceptions in flight. Other\n"
            "commands reach a variable as @THREAD/LEVEL:name, @FUNCTION:name or @name.",
    .examples = "obhead stack 4711 --locals\n"
                "obhead stack core.4711 --native --thread MainThread",
    .options =
        {
            FRAME_OPTIONS,
            {.name = "native", .help = "add the C frames", .letter = 'n'},
            {.name = "thread", .value = "THREAD", .help = "only the one with this id or name"},
        },
    .run = run,
};
