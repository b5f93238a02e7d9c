#include "runtime/asyncio_tasks.h"

#include "object/chain.h"
#include "object/class.h"
#include "object/dict.h"
#include "object/string.h"
#include "target/moment.h"

enum {
    BYTES_PER_TASK = 1024, /* with its future and a few coroutines */
    TASKS_PER_ESTIMATE = 4096,
};

/* The globals of asyncio.tasks that list tasks, in one release or another. */
static const char *const lists[] = {"_all_tasks", "_scheduled_tasks", "_eager_tasks"};

/* Reading the type also loads the module's structs into the layout. */
static bool find_c_task_type(struct python *python, address_t interpreter, address_t *type)
{
    if (!stdlib_global(python, interpreter, "_asyncio", "Task", type))
        return false;
    const struct type *task = *type ? type_at(python, *type) : NULL;
    return !*type ||
           (task && (task->kind_id == KIND_TASK ||
                     fail(ERROR_UNSUPPORTED, "the layout of a task is not known; install the debug "
                                             "information of the _asyncio module")));
}

static bool collect_linked_tasks(struct python *python, address_t head, address_list *found)
{
    const struct layout *layout = python->layout;
    struct chain chain = {0};
    for (address_t node = head; read_field(python, node, layout->list_node.next, &node);) {
        if (!node || node == head)
            return true;
        if (!chain_step(&chain, node, "tasks") ||
            !vector_push(found, node - layout->task.node.offset) ||
            (found->count % TASKS_PER_ESTIMATE == 0 &&
             !target_expect_reads(python->target, found->count * BYTES_PER_TASK)))
            break;
    }
    return false;
}

/* From 3.14 each thread links its own tasks, and leaves them to the interpreter when it ends. */
static bool collect_all_linked_tasks(struct python *python, const struct thread_list *threads,
                                     address_t interpreter, address_list *found)
{
    const struct layout *layout = python->layout;
    if (!check_proved(python, layout->whole_thread_state.tasks) ||
        !check_proved(python, layout->interpreter_state.tasks))
        return false;
    vector_for_each (thread, &threads->threads) {
        if (thread->interpreter.address == interpreter &&
            !collect_linked_tasks(python, thread->state + layout->whole_thread_state.tasks.offset,
                                  found))
            return false;
    }
    return collect_linked_tasks(python, interpreter + layout->interpreter_state.tasks.offset,
                                found);
}

/* In 3.6 the list of tasks is an attribute of the Task class. */
static bool collect_class_list(struct python *python, address_t interpreter, address_list *found)
{
    address_t address = 0;
    struct class class = {0};
    struct dict_entry entry;
    return stdlib_global(python, interpreter, "asyncio.tasks", "_PyTask", &address) &&
           (!address || class_open(python, address, &class)) &&
           dict_find(python, class.dict, "_all_tasks", &entry) &&
           stdlib_items(python, entry.value, found);
}

static bool is_weak_set(struct python *python, address_t address)
{
    struct object object;
    return address && object_open(python, address, &object) &&
           strcmp(object.type->c_name, "WeakSet") == 0;
}

/* In 3.6 _asyncio keeps its WeakSet in a static variable, which lies somewhere after its types. */
static bool collect_static_list(struct python *python, address_t type, address_list *found)
{
    struct module *module = target_module_at(python->target, type);
    for (address_t at = type; module && target_module_at(python->target, at) == module;
         at += WORD) {
        CLEANUP(vector_free) address_list members = {0};
        address_t word = 0;
        if (!read_word(python, at, &word) ||
            (is_weak_set(python, word) && !stdlib_items(python, word, &members)))
            return false;
        vector_for_each (member, &members) {
            struct object object;
            if (!object_open(python, *member, &object) ||
                (object.type->kind_id == KIND_TASK && !vector_push(found, *member)))
                return false;
        }
    }
    return true;
}

bool asyncio_find_tasks(struct python *python, const struct thread_list *threads,
                        address_t interpreter, address_list *tasks)
{
    address_t type = 0;
    if (!find_c_task_type(python, interpreter, &type))
        return false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        address_t list = 0;
        if (!stdlib_global(python, interpreter, "asyncio.tasks", lists[i], &list) ||
            !stdlib_items(python, list, tasks) ||
            !target_expect_reads(python->target, tasks->count * BYTES_PER_TASK))
            return false;
    }
    if (python->version < TASKS_LISTED_SINCE)
        return collect_class_list(python, interpreter, tasks) &&
               collect_static_list(python, type, tasks);
    return !type || !python->layout->task.node.present ||
           collect_all_linked_tasks(python, threads, interpreter, tasks);
}

static bool check_linked(struct python *python, address_t state, struct field list, bool *has_tasks)
{
    address_t head = state + list.offset;
    address_t first = 0;
    if (list.present && !read_word(python, head, &first))
        return false;
    *has_tasks |= first && first != head;
    return true;
}

bool asyncio_has_tasks(struct python *python, const struct thread_list *threads,
                       address_t interpreter, bool *has_tasks)
{
    const struct layout *layout = python->layout;
    CLEANUP(vector_free) address_list old = {0};
    if (python->version < TASKS_LISTED_SINCE &&
        !asyncio_find_tasks(python, threads, interpreter, &old))
        return false;
    *has_tasks = old.count;
    /* Where the linked lists cannot be read, any program that has imported asyncio may have tasks.
     */
    bool is_unproved =
        layout->whole_thread_state.tasks.is_unproved || layout->interpreter_state.tasks.is_unproved;
    for (size_t i = 0; i < COUNT_OF(lists) && !*has_tasks; i++) {
        address_t list = 0;
        if (!stdlib_global(python, interpreter, "asyncio.tasks", lists[i], &list) ||
            !stdlib_has_items(python, list, has_tasks))
            return false;
        *has_tasks |= is_unproved && list;
    }
    if (is_unproved)
        return true;
    vector_for_each (thread, &threads->threads) {
        if (thread->interpreter.address == interpreter &&
            !check_linked(python, thread->state, layout->whole_thread_state.tasks, has_tasks))
            return false;
    }
    return check_linked(python, interpreter, layout->interpreter_state.tasks, has_tasks);
}

static bool read_c_future(struct python *python, struct task *task)
{
    return read_field(python, task->address, python->layout->future.exception, &task->exception) &&
           future_read_state(python, task->address, &task->state);
}

/* Lib/asyncio/futures.py: until an attribute is set, the class gives None or "PENDING". */
static bool read_python_future(struct python *python, struct task *task)
{
    SCOPED_TEXT(word);
    address_t state = 0;
    if (!stdlib_attribute(python, task->address, "_exception", &task->exception) ||
        !stdlib_attribute(python, task->address, "_state", &state) ||
        (state && !string_append(python, state, &word)))
        return false;
    for (enum future_state known = FUTURE_PENDING; known <= FUTURE_FINISHED; known++) {
        if (strcasecmp(text_string(&word), future_state_name(known)) == 0)
            task->state = known;
    }
    return true;
}

/* In 3.6 a task that is written in Python extends the future that is written in C. */
bool asyncio_read_task(struct python *python, struct object object, struct task *task,
                       address_t *name)
{
    const struct layout *layout = python->layout;
    if (object.type->kind_id == KIND_TASK)
        return read_field(python, object.address, layout->task.coroutine, &task->coroutine) &&
               read_field(python, object.address, layout->task.awaited, &task->awaited) &&
               read_field(python, object.address, layout->task.name, name) &&
               read_c_future(python, task);
    return stdlib_attribute(python, object.address, "_coro", &task->coroutine) &&
           stdlib_attribute(python, object.address, "_fut_waiter", &task->awaited) &&
           stdlib_attribute(python, object.address, "_name", name) &&
           (object.type->kind_id == KIND_FUTURE ? read_c_future(python, task)
                                                : read_python_future(python, task));
}

bool asyncio_is_pending(struct python *python, address_t future, bool *is_pending)
{
    struct object object;
    struct task task = {.address = future};
    if (!object_open(python, future, &object))
        return false;
    bool is_in_c = object.type->kind_id == KIND_FUTURE || object.type->kind_id == KIND_TASK;
    bool is_read = is_in_c ? read_c_future(python, &task) : read_python_future(python, &task);
    *is_pending = task.state == FUTURE_PENDING;
    return is_read;
}
