/* The names are those of trio/_core/_run.py, trio/_sync.py and trio/_channel.py. */
#include "runtime/libraries/trio.h"

#include "object/chain.h"
#include "object/dict.h"
#include "object/frames/generator.h"
#include "runtime/thread_local.h"
#include "runtime/waits/peek.h"

#define RUN_MODULE "trio._core._run"

const struct wait_rule trio_wait_rules[] = {
    {"trio._sync", "acquire", "_LockImpl", WAIT_LOCK, "self", "_owner",
     .ending = ENDED_BY_ALL_HOLDERS},
    {"trio._sync", "acquire", "Semaphore", WAIT_SEMAPHORE, "self", .ending = ENDED_BY_ANY_HOLDER,
     .units = "_max_value"},
    {"trio._sync", "acquire_on_behalf_of", NULL, WAIT_SEMAPHORE, "self", "_borrowers",
     ENDED_BY_ANY_HOLDER, .units = "_total_tokens"},
    {"trio._sync", "wait", "Event", WAIT_EVENT, .object = "self"},
    {"trio._sync", "wait", "Condition", WAIT_CONDITION, "self", .yields_to_inner = true},
    {"trio._channel", "receive", NULL, WAIT_QUEUE_GET, .object = "self"},
    {"trio._channel", "send", NULL, WAIT_QUEUE_PUT, .object = "self"},
    {RUN_MODULE, "_nested_child_finished", NULL, WAIT_TASK, "self", "_children",
     .ending = ENDED_BY_ALL_HOLDERS},
    {"trio._timeouts", "sleep_forever", .kind = WAIT_SLEEP},
    {"trio._core._io_epoll", "_epoll_wait", NULL, WAIT_IO, .object = "fd"},
    {0},
};

/* Each thread that runs trio has its Runner in one threading.local. */
bool trio_list_runners(struct python *python, address_t interpreter, address_list *runners)
{
    CLEANUP(thread_dicts_free) struct thread_dicts found = {0};
    struct object context;
    address_t address = 0;
    if (!stdlib_global(python, interpreter, RUN_MODULE, "GLOBAL_RUN_CONTEXT", &address) ||
        (address &&
         !(object_open(python, address, &context) && thread_dicts_find(python, context, &found))))
        return false;
    vector_for_each (local, &found.dicts) {
        struct dict_entry runner;
        if (!dict_find(python, local->dict, "runner", &runner) ||
            (runner.value && !vector_push(runners, runner.value)))
            return false;
    }
    return true;
}

bool trio_find_tasks(struct python *python, address_t interpreter, address_list *tasks)
{
    CLEANUP(vector_free) address_list runners = {0};
    if (!trio_list_runners(python, interpreter, &runners))
        return false;
    vector_for_each (runner, &runners) {
        address_t set = 0;
        if (!stdlib_attribute(python, *runner, "tasks", &set) || !stdlib_items(python, set, tasks))
            return false;
    }
    return true;
}

/* trio renames the module of its public classes. */
bool trio_is_task(struct python *python, const struct type *type)
{
    return strcmp(type->c_name, "Task") == 0 &&
           strncmp(type_name(python, type), "trio.", strlen("trio.")) == 0;
}

bool trio_read_task(struct python *python, struct object object, struct task *task, address_t *name)
{
    struct object coroutine;
    struct generator generator = {0};
    task->kind = TASK_TRIO;
    if (!stdlib_attribute(python, object.address, "coro", &task->coroutine) ||
        !stdlib_attribute(python, object.address, "name", name) ||
        !object_open(python, task->coroutine, &coroutine) ||
        (is_generator(coroutine) && !generator_open(python, coroutine.address, &generator)))
        return false;
    task->state = generator.state == GENERATOR_FINISHED ? FUTURE_FINISHED : FUTURE_PENDING;
    return true;
}

/* The task's CancelStatus leads through each scope around it, also those of its ancestors. */
bool trio_read_sleep(struct python *python, address_t task, bool *is_asleep, bool *has_deadline)
{
    address_t abort = 0;
    address_t status = 0;
    if (!stdlib_attribute(python, task, "_abort_func", &abort) ||
        !stdlib_attribute(python, task, "_cancel_status", &status))
        return false;
    *is_asleep = abort != python->none;
    *has_deadline = false;
    for (struct chain chain = {0}; status && status != python->none && !*has_deadline;) {
        address_t scope = 0;
        address_t deadline = 0;
        if (!chain_step(&chain, status, "cancel scopes") ||
            !stdlib_attribute(python, status, "_scope", &scope) ||
            !stdlib_attribute(python, status, "_parent", &status) ||
            !stdlib_attribute(python, scope, "_deadline", &deadline) ||
            !stdlib_is_time_limit(python, deadline, has_deadline))
            return false;
        if (peek_integer(python, peek_attribute(python, scope, "_shield")))
            break;
    }
    return true;
}
