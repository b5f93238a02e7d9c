#include "runtime/tasks.h"

#include "object/chain.h"
#include "object/class.h"
#include "object/dict.h"
#include "object/frames/generator.h"
#include "object/string.h"
#include "runtime/stdlib_values.h"

struct collector {
    struct python *python;
    address_list *found;
};

/* Collects an item, or its referent if the item is a weak reference. */
static bool collect(struct child_visitor *visitor, const struct child *child)
{
    struct collector *collector = visitor->context;
    struct python *python = collector->python;
    struct object item;
    address_t address = child->object;
    if (!object_open(python, address, &item) ||
        (item.type->kind_id == KIND_WEAK_REFERENCE &&
         !read_field(python, address, python->layout->weak_reference.referent, &address)))
        return false;
    return address == python->none || vector_push(collector->found, address);
}

/* Collects the items of a list, a set or a WeakSet. The container may be 0. */
static bool collect_items(struct python *python, address_t container, address_list *found)
{
    struct collector collector = {python, found};
    struct child_visitor visitor = {.visit = collect, .context = &collector};
    struct object object;
    address_t data = 0;
    if (!stdlib_attribute(python, container, "data", &data))
        return false;
    return !container ||
           (object_open(python, data ? data : container, &object) &&
            ((object.type->kind_id != KIND_SET && object.type->kind_id != KIND_LIST) ||
             object.type->kind->items(python, object, &visitor)));
}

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
            !vector_push(found, node - layout->task.node.offset))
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
           collect_items(python, entry.value, found);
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
            (is_weak_set(python, word) && !collect_items(python, word, &members)))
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

bool tasks_find(struct python *python, const struct thread_list *threads, address_t interpreter,
                address_list *tasks)
{
    static const char *const lists[] = {"_all_tasks", "_scheduled_tasks", "_eager_tasks"};
    address_t type = 0;
    if (!find_c_task_type(python, interpreter, &type))
        return false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        address_t list = 0;
        if (!stdlib_global(python, interpreter, "asyncio.tasks", lists[i], &list) ||
            !collect_items(python, list, tasks))
            return false;
    }
    if (python->version < TASKS_LISTED_SINCE)
        return collect_class_list(python, interpreter, tasks) &&
               collect_static_list(python, type, tasks);
    return !type || !python->layout->task.node.present ||
           collect_all_linked_tasks(python, threads, interpreter, tasks);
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
static bool read_task(struct python *python, struct object object, struct task *task,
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

bool task_open(struct python *python, address_t address, struct task *task)
{
    SCOPED_TEXT(text);
    struct object object;
    address_t name = 0;
    *task = (struct task){.address = address};
    if (!object_open(python, address, &object) || !read_task(python, object, task, &name))
        return false;
    address_t *optional[] = {&task->coroutine, &task->awaited, &task->exception, &name};
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        if (*optional[i] == python->none)
            *optional[i] = 0;
    }
    return !name || (task_append_name(python, name, &text) &&
                     (task->name = text_keep(&text, &python->arena)));
}

/* A running coroutine does not say what it awaits, but its thread has those frames. */
static bool find_running_frames(struct python *python, const struct thread_list *threads,
                                address_t outermost, frame_list *frames,
                                const struct thread **runner)
{
    vector_for_each (thread, &threads->threads) {
        CLEANUP(stack_free) struct stack stack = {0};
        if (!stack_read(python, thread, &stack))
            return false;
        for (size_t level = stack.frames.count; level--;) {
            if (stack.frames.items[level].address == outermost)
                *runner = thread;
            if (*runner && !vector_push(frames, stack.frames.items[level]))
                return false;
        }
        if (*runner)
            break;
    }
    return true;
}

/* Replaces an awaited object by the generator that it is or wraps, or else by 0. */
static bool unwrap(struct python *python, address_t *awaited)
{
    struct object object;
    if (!object_open(python, *awaited, &object))
        return false;
    enum kind_id kind = object.type->kind_id;
    if ((kind == KIND_COROUTINE_WRAPPER || kind == KIND_ASYNC_SEND || kind == KIND_ASYNC_THROW) &&
        object.type->reference_count)
        return read_word(python, object.address + object.type->references[0].offset, awaited) &&
               object_open(python, *awaited, &object) &&
               (is_generator(object) ||
                fail_at(ERROR_CORRUPT, *awaited, "no coroutine at " ADDRESS, *awaited));
    if (!is_generator(object))
        *awaited = 0;
    return true;
}

static bool list_outermost_first(struct python *python, const struct thread_list *threads,
                                 address_t awaited, frame_list *frames,
                                 const struct thread **thread)
{
    struct chain chain = {0};
    while (awaited) {
        struct generator generator;
        struct child delegate;
        if (!chain_step(&chain, awaited, "awaiting coroutines") || !unwrap(python, &awaited))
            return false;
        if (!awaited)
            break;
        if (!generator_open(python, awaited, &generator) ||
            !generator_delegate(python, &generator, &delegate) ||
            (generator.state == GENERATOR_RUNNING &&
             !find_running_frames(python, threads, generator.frame.address, frames, thread)))
            return false;
        if (!*thread && generator.state != GENERATOR_FINISHED &&
            !vector_push(frames, generator.frame))
            return false;
        awaited = delegate.object;
    }
    return true;
}

bool task_frames(struct python *python, const struct thread_list *threads, const struct task *task,
                 frame_list *frames, const struct thread **thread)
{
    *thread = NULL;
    bool listed = list_outermost_first(python, threads, task->coroutine, frames, thread);
    for (size_t i = 0; i < frames->count / 2; i++) {
        struct frame outer = frames->items[i];
        frames->items[i] = frames->items[frames->count - 1 - i];
        frames->items[frames->count - 1 - i] = outer;
    }
    return listed;
}

bool future_list_gathered(struct python *python, address_t future, address_list *gathered)
{
    address_t children = 0;
    return stdlib_attribute(python, future, "_children", &children) &&
           collect_items(python, children, gathered);
}
