/* The `tasks` command: lists the tasks and greenlets, each with its frames and what it waits for.
 */
#include "command/threads/owners.h"
#include "command/threads/wait_report.h"
#include "heap/heap_cache.h"

/* The heading cuts its list at this number. */
_Static_assert(MOST_NAMED == 4, "the heading names another number of tasks");

static const char heading[] =
    "{@heading {_size=1?{kind=greenlet?Greenlet|Task}|{_size} {kind=greenlet?greenlets|tasks}:}} "
    "{_group*4 {name?{@name \"{name}\"} }at {address}}  "
    "{_is_running?{@warning running{running_in? in thread {running_in}}}|"
    "{kind=greenlet?suspended|{state}}}"
    "{part_of?, as part of task {part_of.id}}"
    "{exception?\n  {@warning raised} {exception.repr}}";

static void report_group(struct report *report, const struct stack_owner *owner)
{
    report_count(report, "_size", (int64_t)owner->group.size);
    report_list (report, "_group")
        for (size_t i = 0; owner && i <= MOST_NAMED; i++, owner = owner->group.next)
            report_record (report, NULL) {
                report_string(report, "name", owner->name);
                report_address(report, "address", owner->address);
            }
}

static void report_refs(struct value_cache *values, const char *key, struct address_span objects)
{
    report_list (values->request->report, key)
        vector_for_each (object, &objects)
            value_report(values, NULL, *object);
}

static void report_objects(struct value_cache *values, const struct stack_owner *owner)
{
    value_report(values, "object", owner->address);
    value_report(values, "awaiting", owner->task.future);
    report_refs(values, "gathering", owner->task.gathered);
    report_refs(values, "waiting_for", owner->task.primitives);
    report_refs(values, "entered", owner->task.entered);
}

static void report_task(struct value_cache *values, const struct stack_snapshot *snapshot,
                        const struct stack_owner *owner)
{
    (void)snapshot;
    struct report *report = values->request->report;
    report_string(report, "kind", task_kind_name(owner->task.kind));
    report_string(report, "name", owner->name);
    report_string(report, "state", future_state_name(owner->task.state));
    report_integer_or_null(report, "running_in", owner->task.thread_id, owner->task.thread_id);
    report_boolean(report, "_is_running", owner->is_running);
    report_record_if (report, "part_of", owner->task.driver)
        who_add(report, stack_owner_who(owner->task.driver));
    if (report_wants(report, "object"))
        report_objects(values, owner);
    value_report(values, "exception", owner->raised.value);
    report_group(report, owner);
    report_sentence(report, STYLE_PLAIN, heading);
    wait_report(values, owner, true);
    frame_report_all(values, "frames", &owner->frames);
    if (owner->damage)
        report_string(report, "damage", owner->damage);
    report_sentence(report, STYLE_WARNING, "{damage?  Frames are missing: {damage}}");
    frame_report_all(values, "traceback", &owner->raised.traceback);
}

static bool run(struct request *request)
{
    CLEANUP(owners_free) struct owners owners = {0};
    struct stack_options options = owners_options(request);
    const char *only_kind = request_option(request, "kind");
    options.puts_largest_first = true;
    options.only_task = request_option(request, "task");
    options.finder = heap_cache_finder(&request->heap_cache);
    for (enum task_kind kind = 0; only_kind && kind < TASK_KIND_COUNT; kind++)
        options.skipped_kinds |= (strcmp(only_kind, task_kind_name(kind)) != 0) << kind;
    if (!owners_read(request, options, stack_snapshot_read_tasks, &owners))
        return false;
    deadlocks_report(&owners.values, &owners.snapshot);
    owners_report(&owners, "tasks", report_task);
    report_sentence(request->report, STYLE_FAINT, "{tasks?|No tasks.}");
    return true;
}

const struct command tasks_command = {
    .name = "tasks",
    .question = "What is each task or greenlet waiting for?",
    .help = "Lists the tasks of asyncio and trio and the greenlets, the largest groups first.\n"
            "Each has its frames, innermost first, what it waits for, and who holds that.\n"
            "Deadlocks come before them. Other commands reach a variable as @TASK/LEVEL:name.",
    .examples = "obhead tasks 4711\n"
                "obhead tasks core.4711 --locals --all",
    .text_rows = 200,
    .options =
        {
            FRAME_OPTIONS,
            CHILDREN_OPTION,
            {.name = "task", .value = "TASK", .help = "only the one with this name or address"},
            {.name = "kind",
             .value = "KIND",
             .help = "only tasks of this kind",
             .choices = {"asyncio", "trio", "greenlet"}},
        },
    .run = run,
};
