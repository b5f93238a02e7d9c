/* The `stack` command: lists the frames and exceptions of every thread. */
#include "command/session.h"
#include "command/threads/sampling.h"
#include "command/threads/wait_report.h"

static const char heading[] =
    "{@heading {_group:count=1?Thread|{_group:count} threads:}} "
    "{_group* {id@heading}{name? {@name \"{name}\"}}}"
    "{_ident?  {@faint ident {_ident}}}{interpreter?  in interpreter {interpreter}}"
    "{@warning {attached?  {holds_gil?holds the GIL|is attached}}"
    "{signal?  took {signal}{_fault_address? at {_fault_address}}}"
    "{collecting?  is collecting garbage}}"
    "{_shows_running?  running{_cpu?  {@faint {_cpu} s of CPU}}}";

static void report_state(struct request *request, const struct stack_snapshot *snapshot,
                         const struct stack_owner *owner)
{
    static const char *const states[] = {[THREAD_IS_RUNNING] = "running",
                                         [THREAD_IS_WAITING] = "waiting",
                                         [THREAD_IS_WAITING_FOR_GIL] = "waiting-for-gil"};
    struct report *report = request->report;
    const struct native_thread *native = owner->thread.state->native;
    bool is_running = owner->thread.run_state == THREAD_IS_RUNNING;
    uint64_t cpu = 0;
    bool wants_cpu = report_wants(report, "cpu_seconds") || (is_running && !owner->group.next);
    bool knows_cpu = wants_cpu && native && target_thread_cpu(request->target, native, &cpu);
    report_string(report, "state", states[owner->thread.run_state]);
    report_boolean(report, "_shows_running", is_running && !owner->thread.fatal_signal);
    if (snapshot->knows_collector)
        report_boolean(report, "collecting", owner->thread.is_collecting);
    else
        report_null(report, "collecting");
    if (knows_cpu)
        report_real(report, "cpu_seconds", (double)cpu / 1e6);
    else
        report_null(report, "cpu_seconds");
    if (knows_cpu)
        report_format(report, "_cpu", "%" PRIu64 ".%" PRIu64, cpu / 1000000, cpu / 100000 % 10);
}

static void report_thread_keys(struct report *report, const struct stack_owner *owner)
{
    const struct thread *thread = owner->thread.state;
    SCOPED_TEXT(signal);
    report_integer_or_null(report, "id", thread->id, thread->id);
    report_string(report, "name", thread->name);
    report_address(report, "ident", thread->ident);
    report_address(report, "thread_state", thread->state);
    report_integer_or_null(report, "interpreter", thread->state, thread->interpreter.id);
    report_boolean(report, "holds_gil", thread->holds_gil);
    report_boolean(report, "attached", thread->is_attached);
    if (owner->thread.fatal_signal)
        signal_format(&signal, owner->thread.fatal_signal);
    report_string(report, "signal", signal.bytes);
}

static void report_heading(struct request *request, const struct stack_owner *owner)
{
    struct report *report = request->report;
    const struct target_description *target = target_describe(request->target);
    report_list (report, "_group")
        for (const struct stack_owner *member = owner; member; member = member->group.next) {
            SCOPED_TEXT(id);
            thread_format(&id, member->thread.state);
            report_record (report, NULL) {
                report_text(report, "id", &id);
                report_string(report, "name", member->name);
            }
        }
    /* An RLock among the locals names its owner by this number. */
    if (request_flag(request, "locals") && owner->thread.state->ident && !owner->group.next)
        report_format(report, "_ident", "%" PRIu64, owner->thread.state->ident);
    if (target->has_fault_address)
        report_format(report, "_fault_address", ADDRESS, target->fault_address);
    report_sentence(report, STYLE_PLAIN, heading);
}

static void report_exception(struct value_cache *values, const char *key, const char *verb,
                             const struct stack_exception *exception)
{
    struct report *report = values->request->report;
    report_record_if (report, key, exception->type) {
        report_string(report, "type", exception->type);
        value_report(values, "value", exception->value);
        report_string(report, "_verb", verb);
        report_boolean(report, "_is_argument", exception->is_bare_argument);
        report_indent(report, 2);
        report_sentence(report, STYLE_PLAIN,
                        "{_verb@warning} {_is_argument?{type}({value.repr})|{value.repr}}");
        frame_report_all(values, "traceback", &exception->traceback);
    }
}

static void report_thread(struct value_cache *values, const struct stack_snapshot *snapshot,
                          const struct stack_owner *owner)
{
    struct report *report = values->request->report;
    report_thread_keys(report, owner);
    report_state(values->request, snapshot, owner);
    report_heading(values->request, owner);
    wait_report(values, owner, true);
    frame_report_all(values, "frames", &owner->frames);
    if (snapshot->options.reads_native_frames)
        report_boolean(report, "unwound", !owner->thread.unwinding_ended_early);
    if (owner->damage)
        report_string(report, "damage", owner->damage);
    report_sentence(
        report, STYLE_WARNING,
        "{unwound=0?  Not all of its C frames could be unwound.\n}"
        "{damage?  Frames are missing: {damage}|"
        "{frames@faint?|  This thread runs no Python code; --native shows its C frames.}}");
    report_exception(values, "raising", "Raising", &owner->raised);
    report_exception(values, "handling", "Handling", &owner->handled);
    if (snapshot->options.samples)
        sampling_report(values, snapshot, owner);
}

static struct stack_options read_options(const struct request *request)
{
    struct stack_options options = owners_options(request);
    options.reads_native_frames = request_flag(request, "native");
    options.reads_proc = !request->session->is_frozen;
    options.only_thread = request_option(request, "thread");
    owners_add_signal(request, &options);
    return options;
}

/* This is only a hint. It is read after the pause, and `tasks` reports what cannot be read. */
static void report_other_stacks(struct report *report, const struct stack_snapshot *snapshot)
{
    report_list (report, "other_stacks")
        for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
            bool may_exist = false;
            if (tasks_may_exist(snapshot->reader.python, &snapshot->threads, kind, &may_exist) &&
                may_exist)
                report_string(report, NULL, task_kind_name(kind));
        }
    report_sentence(report, STYLE_PLAIN,
                    "{other_stacks?This process uses {other_stacks}. `obhead tasks` shows the "
                    "tasks and greenlets that no thread is running.}");
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(owners_free) struct owners owners = {0};
    CLEANUP(stack_samples_free) struct stack_samples samples = {0};
    struct stack_options options = read_options(request);
    if (!(request_flag(request, "sample")
              ? sampling_run(request, options, request_microseconds(request, "sample", 0), &samples,
                             &owners)
              : owners_read(request, options, stack_snapshot_read_threads, &owners)))
        return false;
    deadlocks_report(&owners.values, &owners.snapshot);
    owners_report(&owners, "threads", report_thread);
    report_integer(report, "other_threads", (int64_t)owners.snapshot.other_thread_count);
    report_paragraph(report);
    report_sentence(
        report, STYLE_FAINT,
        "{other_threads?Threads that Python does not know: {other_threads}; --native shows them.}");
    report_other_stacks(report, &owners.snapshot);
    return true;
}

const struct command stack_command = {
    .name = "stack",
    .question = "What is each thread doing?",
    .help = "Lists the Python frames of every thread of every interpreter, innermost first, with\n"
            "what each waits for and who holds that, who took a fatal signal, and the exceptions\n"
            "in flight. Deadlocks come first.\n"
            "Other commands reach a variable as @THREAD/LEVEL:name, @FUNCTION:name or @name.",
    .examples = "obhead stack 4711 --locals\n"
                "obhead stack core.4711 --native --thread MainThread",
    .options =
        {
            FRAME_OPTIONS,
            CHILDREN_OPTION,
            {.name = "native", .help = "add the C frames", .letter = 'n'},
            {.name = "thread", .value = "THREAD", .help = "only the one with this id or name"},
            {"sample", "TIME", "tell stuck from busy over a time such as 5s",
             .kind = VALUE_DURATION},
        },
    .run = run,
};
