#include "command/session.h"
#include "command/threads/commands.h"
#include "command/threads/owners.h"

enum {
    TRACEBACK_INDENT = 4
};

static void report_thread_keys(struct report *report, const struct stack_owner *owner)
{
    const struct thread *thread = owner->thread.state;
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
    if (owner->thread.fatal_signal)
        signal_format(&signal, owner->thread.fatal_signal);
    report_string(report, "signal", signal.bytes);
}

static void name_thread(struct report *report, const struct stack_owner *owner)
{
    SCOPED_TEXT(id);
    thread_format(&id, owner->thread.state);
    report_span(report, STYLE_HEADING, "%s", text_string(&id));
    if (owner->name)
        report_span(report, STYLE_NAME, " \"%s\"", owner->name);
}

static void report_who(struct report *report, const struct stack_owner *owner)
{
    if (owner->group.next)
        report_span(report, STYLE_HEADING, "%zu threads: ", owner->group.size);
    else
        report_span(report, STYLE_HEADING, "Thread ");
    name_thread(report, owner);
    for (const struct stack_owner *next = owner->group.next; next; next = next->group.next) {
        report_span(report, STYLE_PLAIN, ", ");
        name_thread(report, next);
    }
}

static void report_heading(struct request *request, const struct stack_owner *owner)
{
    struct report *report = request->report;
    const struct thread *thread = owner->thread.state;
    const struct target_description *target = target_describe(request->target);
    report_who(report, owner);
    /* As an RLock among the locals names its owner. */
    if (request_flag(request, "locals") && thread->ident && !owner->group.next)
        report_span(report, STYLE_FAINT, "  ident %" PRIu64, thread->ident);
    if (thread->interpreter.id)
        report_span(report, STYLE_PLAIN, "  in interpreter %" PRId64, thread->interpreter.id);
    if (thread->is_attached)
        report_span(report, STYLE_WARNING, thread->holds_gil ? "  holds the GIL" : "  is attached");
    if (owner->thread.fatal_signal) {
        SCOPED_TEXT(signal);
        signal_format(&signal, owner->thread.fatal_signal);
        if (target->has_fault_address)
            text_printf(&signal, " at " ADDRESS, target->fault_address);
        report_span(report, STYLE_WARNING, "  took %s", text_string(&signal));
    }
    report_line_end(report);
}

static void report_exception(struct value_printer *values, const char *key, const char *verb,
                             const struct stack_exception *exception)
{
    struct report *report = values->request->report;
    if (!exception->type) {
        report_null(report, key);
        return;
    }
    report_begin_record(report, key);
    report_string(report, "type", exception->type);
    report_span(report, STYLE_WARNING, "%*s%s ", FRAME_INDENT, "", verb);
    if (exception->is_bare_argument)
        report_span(report, STYLE_PLAIN, "%s(", exception->type);
    value_print(values, "value", exception->value);
    report_line(report, STYLE_PLAIN, "%s", exception->is_bare_argument ? ")" : "");
    frame_report_all(values, "traceback", &exception->traceback, TRACEBACK_INDENT);
    report_end(report);
}

static void report_thread(struct value_printer *values, const struct stack_snapshot *snapshot,
                          const struct stack_owner *owner)
{
    struct report *report = values->request->report;
    report_thread_keys(report, owner);
    report_heading(values->request, owner);
    frame_report_all(values, "frames", &owner->frames, FRAME_INDENT);
    if (snapshot->options.reads_native_frames)
        report_boolean(report, "unwound", !owner->thread.unwinding_ended_early);
    if (owner->thread.unwinding_ended_early)
        report_line(report, STYLE_WARNING, "  Not all of its C frames could be unwound.");
    if (owner->damage) {
        report_string(report, "damage", owner->damage);
        report_line(report, STYLE_WARNING, "  Frames are missing: %s", owner->damage);
    } else if (!owner->frames.count) {
        report_line(report, STYLE_FAINT, "  It runs no Python code; --native shows its C frames.");
    }
    report_exception(values, "raising", "Raising", &owner->raised);
    report_exception(values, "handling", "Handling", &owner->handled);
}

static struct stack_options read_options(const struct request *request)
{
    struct stack_options options = owners_options(request);
    options.reads_native_frames = request_flag(request, "native");
    options.only_thread = request_option(request, "thread");

    /* A core records its signal. Of a live process, only the debugger that caught it knows. */
    const struct obhead_host *host = &request->session->host;
    struct obhead_position position = {0};
    char reason[OBHEAD_REASON_SIZE];
    if (host->locate && host->locate(host->context, &position, reason)) {
        options.signalled_thread_id = position.signalled_thread_id;
        options.fatal_signal = position.fatal_signal;
    }
    return options;
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(owners_free) struct owners owners = {0};
    if (!owners_read(request, read_options(request), stack_snapshot_read_threads, &owners) ||
        !owners_report(&owners, "threads", report_thread))
        return false;
    size_t others = owners.snapshot.other_thread_count;
    report_integer(report, "other_threads", (int64_t)others);
    if (others && owners.snapshot.owners.count)
        report_line_end(report);
    if (others)
        report_line(report, STYLE_FAINT,
                    "Threads that Python does not know: %zu; --native shows them.", others);
    return true;
}

const struct command stack_command = {
    .name = "stack",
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
