#include "command/threads/commands.h"
#include "command/threads/owners.h"

static void name_task(struct report *report, const struct stack_owner *task)
{
    if (task->name)
        report_span(report, STYLE_NAME, "\"%s\" ", task->name);
    report_span(report, STYLE_PLAIN, "at " ADDRESS, task->address);
}

/* A task is shown by its name, and any other future by its value. */
static void name_futures(struct value_printer *values, const struct stack_snapshot *snapshot,
                         const address_t *futures, size_t count)
{
    for (size_t i = 0; i < min_u64(count, MOST_NAMED); i++) {
        const struct stack_owner *task = address_map_get(&snapshot->tasks, futures[i]);
        report_span(values->request->report, STYLE_PLAIN, "%s", i ? ", " : "");
        if (task)
            name_task(values->request->report, task);
        else
            value_print(values, NULL, futures[i]);
    }
    report_span(values->request->report, STYLE_PLAIN, "%s", count > MOST_NAMED ? ", …" : "");
}

static void report_heading(struct report *report, const struct stack_owner *owner)
{
    if (owner->group.next)
        report_span(report, STYLE_HEADING, "%zu tasks: ", owner->group.size);
    else
        report_span(report, STYLE_HEADING, "Task ");
    const struct stack_owner *next = owner;
    for (size_t named = 0; next && named < MOST_NAMED; named++, next = next->group.next) {
        report_span(report, STYLE_PLAIN, "%s", named ? ", " : "");
        name_task(report, next);
    }
    report_span(report, STYLE_PLAIN, "%s  ", next ? ", …" : "");
    if (owner->task.thread_id)
        report_line(report, STYLE_WARNING, "running in thread %d", owner->task.thread_id);
    else if (owner->is_running)
        report_line(report, STYLE_WARNING, "running");
    else
        report_line(report, STYLE_PLAIN, "%s", future_state_name(owner->task.state));
}

static void report_shared_primitives(struct value_printer *values,
                                     const struct stack_snapshot *snapshot,
                                     const task_addresses *awaited)
{
    struct report *report = values->request->report;
    vector_for_each (address, awaited) {
        const struct wait_primitive *primitive = address_map_get(&snapshot->primitives, *address);
        report_span(report, STYLE_PLAIN, "%s", address != awaited->items ? ", for " : "");
        report_span(report, STYLE_TYPE, "%s", primitive->type ? primitive->type : "no object");
        report_span(report, STYLE_PLAIN, " at " ADDRESS "%s", *address,
                    primitive->holder_count ? ", entered by " : "");
        name_futures(values, snapshot, primitive->holders, primitive->holder_count);
    }
}

static address_t outermost_primitive(const struct stack_owner *owner)
{
    const task_addresses *awaited = &owner->wait.primitives.awaited;
    return awaited->count ? awaited->items[awaited->count - 1] : 0;
}

/* In the order in which the heading names their tasks. */
static void report_own_primitives(struct report *report, const struct stack_snapshot *snapshot,
                                  const struct stack_owner *owner)
{
    const struct wait_primitive *first =
        address_map_get(&snapshot->primitives, outermost_primitive(owner));
    report_span(report, STYLE_PLAIN, "one %s each, at", first->type ? first->type : "object");
    for (size_t named = 0; owner && named < MOST_NAMED; named++, owner = owner->group.next)
        report_span(report, STYLE_PLAIN, "%s " ADDRESS, named ? "," : "",
                    outermost_primitive(owner));
    report_span(report, STYLE_PLAIN, "%s", owner ? ", …" : "");
}

static void report_wait(struct value_printer *values, const struct stack_snapshot *snapshot,
                        const struct stack_owner *owner)
{
    struct report *report = values->request->report;
    const struct stack_wait *wait = &owner->wait;
    if (owner->raised.value) {
        report_span(report, STYLE_WARNING, "  raised ");
        value_print(values, NULL, owner->raised.value);
        report_line_end(report);
    }
    if (!wait->future)
        return;
    report_span(report, STYLE_PLAIN, "  awaiting ");
    if (wait->primitives.awaited.count) {
        if (owner->group.next && !stack_wait_is_contended(snapshot, wait))
            report_own_primitives(report, snapshot, owner);
        else
            report_shared_primitives(values, snapshot, &wait->primitives.awaited);
    } else if (owner->group.next) {
        report_span(report, STYLE_PLAIN, "one %s each", wait->future_type);
    } else if (wait->gathered.count) {
        report_span(report, STYLE_PLAIN, "gather() of %zu: ", wait->gathered.count);
        name_futures(values, snapshot, wait->gathered.items, wait->gathered.count);
    } else {
        if (address_map_get(&snapshot->tasks, wait->future))
            report_span(report, STYLE_PLAIN, "task ");
        name_futures(values, snapshot, &wait->future, 1);
    }
    report_line_end(report);
}

static void report_refs(struct value_printer *values, const char *key,
                        const task_addresses *objects)
{
    report_begin_list(values->request->report, key);
    vector_for_each (object, objects)
        value_print(values, NULL, *object);
    report_end(values->request->report);
}

static void report_task_keys(struct value_printer *values, const struct stack_owner *owner)
{
    struct report *report = values->request->report;
    value_print(values, "object", owner->address);
    report_string(report, "name", owner->name);
    report_string(report, "state", future_state_name(owner->task.state));
    if (owner->task.thread_id)
        report_integer(report, "running_in", owner->task.thread_id);
    else
        report_null(report, "running_in");
    value_print(values, "awaiting", owner->wait.future);
    report_refs(values, "gathering", &owner->wait.gathered);
    report_refs(values, "waiting_for", &owner->wait.primitives.awaited);
    report_refs(values, "entered", &owner->wait.primitives.entered);
    value_print(values, "exception", owner->raised.value);
}

static void report_task(struct value_printer *values, const struct stack_snapshot *snapshot,
                        const struct stack_owner *owner)
{
    if (report_is_json(values->request->report)) {
        report_task_keys(values, owner);
    } else {
        report_heading(values->request->report, owner);
        report_wait(values, snapshot, owner);
    }
    frame_report_all(values, "frames", &owner->frames, FRAME_INDENT);
    frame_report_all(values, "traceback", &owner->raised.traceback, FRAME_INDENT);
}

static bool run(struct request *request)
{
    CLEANUP(owners_free) struct owners owners = {0};
    struct stack_options options = owners_options(request);
    options.finds_holders = !report_is_json(request->report);
    if (!owners_read(request, options, stack_snapshot_read_tasks, &owners) ||
        !owners_report(&owners, "tasks", report_task))
        return false;
    if (!owners.snapshot.owners.count)
        report_line(request->report, STYLE_FAINT, "No asyncio tasks.");
    return true;
}

const struct command tasks_command = {
    .name = "tasks",
    .question = "What is each asyncio task waiting for?",
    .help = "Lists the tasks of every event loop, each with its state, its chain of coroutines,\n"
            "innermost first, and the lock, queue, future or task that it waits for.\n"
            "Other commands reach a task's variable as ADDRESS._coro.cr_frame.f_locals['name'].",
    .examples = "obhead tasks 4711\n"
                "obhead tasks core.4711 --locals --all",
    .text_rows = 200,
    .options = {FRAME_OPTIONS},
    .run = run,
};
