/* The `tasks` command: lists the asyncio tasks, each with its frames and what it waits for. */
#include "command/threads/owners.h"

/* The templates cut their lists at this number. */
_Static_assert(MOST_NAMED == 4, "the templates name another number of tasks");

/* For the keys of add_future(): a task is shown by its name, and any other future by its value. */
#define FUTURE "{_is_task?{_name?{@name \"{_name}\"} }at {address}|{repr}}"

static const char heading[] =
    "{@heading {_size=1?Task|{_size} tasks:}} {_group*4 " FUTURE "}  "
    "{_is_running?{@warning running{running_in? in thread {running_in}}}|{state}}"
    "{exception?\n  {@warning raised} {exception.repr}}";

/* Adds a ref's keys. The repr is made only if the key is wanted, or if FUTURE will show it. */
static void add_future(struct value_cache *values, const struct stack_snapshot *snapshot,
                       address_t address, bool is_shown)
{
    struct report *report = values->request->report;
    const struct stack_owner *task = address_map_get(&snapshot->tasks, address);
    if (report_wants(report, "repr") || (is_shown && !task))
        value_add(values, address);
    else
        report_address(report, "address", address);
    report_boolean(report, "_is_task", task);
    report_string(report, "_name", task ? task->name : NULL);
}

static void report_futures(struct value_cache *values, const struct stack_snapshot *snapshot,
                           const char *key, const address_t *futures, size_t count, bool is_shown)
{
    struct report *report = values->request->report;
    report_list (report, key)
        for (size_t i = 0; i < count && (i <= MOST_NAMED || !report_is_summary(report)); i++)
            report_record (report, NULL)
                add_future(values, snapshot, futures[i], is_shown && i < MOST_NAMED);
}

static void report_group(struct value_cache *values, const struct stack_snapshot *snapshot,
                         const struct stack_owner *owner)
{
    struct report *report = values->request->report;
    report_integer(report, "_size", (int64_t)owner->group.size);
    report_list (report, "_group")
        for (size_t i = 0; owner && i <= MOST_NAMED; i++, owner = owner->group.next) {
            const address_list *awaited = &owner->awaiting.primitives.awaited;
            report_record (report, NULL) {
                add_future(values, snapshot, owner->address, false);
                report_address(report, "outermost",
                               awaited->count ? awaited->items[awaited->count - 1] : 0);
            }
        }
}

/* Reports the locks, queues and other primitives that the task waits for, innermost first. */
static void report_primitives(struct value_cache *values, const struct stack_snapshot *snapshot,
                              const address_list *awaited)
{
    struct report *report = values->request->report;
    const struct wait_primitive *primitive = NULL;
    report_list (report, "waiting_for")
        vector_for_each (address, awaited)
            report_record (report, NULL) {
                add_future(values, snapshot, *address, false);
                if ((primitive = address_map_get(&snapshot->primitives, *address))) {
                    report_string(report, "_type", primitive->type);
                    report_futures(values, snapshot, "_holders", primitive->holders,
                                   primitive->holder_count, false);
                }
            }
    report_string(report, "_outermost_type", primitive ? primitive->type : NULL);
}

static const char *wait_sentence(const struct stack_snapshot *snapshot,
                                 const struct stack_owner *owner)
{
    const struct stack_wait *wait = &owner->awaiting;
    if (!wait->future || !snapshot->options.finds_holders)
        return "";
    if (!wait->primitives.awaited.count)
        return "  awaiting {_size=1?{gathering?gather() of {_gathered}: {gathering*4 " FUTURE "}|"
               "{awaiting. {_is_task?task }" FUTURE "}}|one {_future_type} each}";
    if (owner->group.next && !stack_wait_is_contended(snapshot, wait))
        return "  awaiting one {_outermost_type?{_outermost_type}|object} each, at {_group*4 "
               "{outermost}}";
    return "  awaiting {waiting_for* {_type@type?{_type}|no object} at {address}"
           "{_holders?, entered by {_holders*4 " FUTURE "}}|, for }";
}

static void report_task(struct value_cache *values, const struct stack_snapshot *snapshot,
                        const struct stack_owner *owner)
{
    struct report *report = values->request->report;
    const struct stack_wait *wait = &owner->awaiting;
    const address_list *entered = &wait->primitives.entered;
    bool names_futures = !wait->primitives.awaited.count && !owner->group.next;
    if (report_wants(report, "object"))
        value_report(values, "object", owner->address);
    report_string(report, "name", owner->name);
    report_string(report, "state", future_state_name(owner->task.state));
    report_integer_or_null(report, "running_in", owner->task.thread_id, owner->task.thread_id);
    report_boolean(report, "_is_running", owner->task.thread_id || owner->is_running);
    report_record_if (report, "awaiting", wait->future)
        add_future(values, snapshot, wait->future, names_futures && !wait->gathered.count);
    report_string(report, "_future_type", wait->future_type);
    report_futures(values, snapshot, "gathering", wait->gathered.items, wait->gathered.count,
                   names_futures);
    report_integer(report, "_gathered", (int64_t)wait->gathered.count);
    report_primitives(values, snapshot, &wait->primitives.awaited);
    report_futures(values, snapshot, "entered", entered->items, entered->count, false);
    value_report(values, "exception", owner->raised.value);
    report_group(values, snapshot, owner);
    report_sentence(report, STYLE_PLAIN, heading);
    report_sentence(report, STYLE_PLAIN, wait_sentence(snapshot, owner));
    frame_report_all(values, "frames", &owner->frames);
    frame_report_all(values, "traceback", &owner->raised.traceback);
}

static bool run(struct request *request)
{
    CLEANUP(owners_free) struct owners owners = {0};
    struct stack_options options = owners_options(request);
    options.finds_holders = report_is_summary(request->report);
    if (!owners_read(request, options, stack_snapshot_read_tasks, &owners))
        return false;
    owners_report(&owners, "tasks", report_task);
    report_sentence(request->report, STYLE_FAINT, "{tasks?|No asyncio tasks.}");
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
