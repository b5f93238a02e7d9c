#include "runtime/waits/event_loops.h"

#include "runtime/waits/managers.h"

enum {
    CODE_FLAG_COROUTINE = 1 << 7, /* Include/cpython/code.h */
    MOST_READY = 1 << 16,         /* of a loop's callbacks, that are looked at */
};

/* Reading every task is slow, so it is done only for a thread that is blocked inside one. */
static bool is_blocked_in_coroutine(struct python *python, const struct wait *wait,
                                    const frame_list *frames)
{
    if (wait->kind != WAIT_LOCK || wait->holder_count ||
        !is_exactly(python, wait->object, KIND_LOCK))
        return false;
    vector_for_each (frame, frames) {
        if (peek_field(python, frame->code, python->layout->code.flags) & CODE_FLAG_COROUTINE)
            return true;
    }
    return false;
}

static address_t loop_of(struct python *python, address_t task)
{
    for (const struct type *type = peek_type(python, task); type; type = type->base) {
        uint32_t offset = type_getter_offset(type, "_loop");
        if (offset)
            return peek_word(python, task + offset);
    }
    return peek_attribute(python, task, "_loop");
}

static bool find_holder(struct stack_snapshot *snapshot, const address_list *tasks,
                        struct stack_owner *waiter)
{
    struct python *python = snapshot->reader.python;
    CLEANUP(task_stack_free) struct task_stack stack = {0};
    CLEANUP(vector_free) address_list managers = {0};
    struct who holder = {.kind = WHO_TASK};
    address_t running = 0;
    size_t count = 0;
    vector_for_each (address, tasks) {
        struct task task;
        managers.count = 0;
        if (!frame_reader_count_step(&snapshot->reader))
            return false;
        if (!task_open(python, *address, &task) ||
            !task_read_stack(python, &snapshot->threads, &task, &stack))
            continue;
        if (stack.thread == waiter->thread.state)
            running = *address;
        if (!stack.thread && !managers_find(python, &stack.frames, &managers))
            return false;
        if (managers_include(&managers, waiter->wait.object) && !count++)
            holder = (struct who){WHO_TASK, *address, .name = task.name};
    }
    if (count != 1)
        return true;
    /* A task goes on only when the thread of its loop does. */
    address_t loop = loop_of(python, running);
    if (loop && loop == loop_of(python, holder.id)) {
        holder.owner = waiter;
        waiter->wait.ending = ENDED_BY_ALL_HOLDERS;
    }
    waiter->wait.holders = arena_copy(&snapshot->reader.arena, &holder, sizeof holder);
    waiter->wait.holder_count = waiter->wait.holders != NULL;
    return waiter->wait.holders != NULL;
}

struct closure_search {
    struct python *python;
    address_t wanted;
    unsigned depth; /* 0 in the function, 1 in its closure, 2 in a cell */
    bool is_found;
};

static bool search_closure(struct child_visitor *visitor, const struct child *child)
{
    static const enum kind_id steps[] = {KIND_TUPLE, KIND_CELL};
    struct closure_search *search = visitor->context;
    struct object object;
    if (search->depth == COUNT_OF(steps)) {
        search->is_found |= child->object == search->wanted;
    } else if (child->object && object_open(search->python, child->object, &object) &&
               object.type->kind_id == steps[search->depth]) {
        search->depth++;
        object_visit_children(search->python, object, visitor);
        search->depth--;
    }
    return true;
}

/* run_coroutine_threadsafe() queues a function named `callback`, whose closure has the future. */
static bool is_submitted_to(struct python *python, address_t loop, address_t future)
{
    const struct layout *layout = python->layout;
    CLEANUP(vector_free) address_list handles = {0};
    struct closure_search search = {python, .wanted = future};
    struct child_visitor visitor = {.visit = search_closure, .context = &search};
    peek_elements(python, peek_attribute(python, loop, "_ready"), MOST_READY, &handles);
    vector_for_each (handle, &handles) {
        struct object function;
        address_t callback = peek_attribute(python, *handle, "_callback");
        if (is_exactly(python, callback, KIND_FUNCTION) &&
            object_open(python, callback, &function) &&
            peek_is_text(python,
                         peek_field(python, peek_field(python, callback, layout->function.code),
                                    layout->code.name),
                         "callback"))
            object_visit_children(python, function, &visitor);
    }
    return search.is_found;
}

static bool find_own_submission(struct stack_snapshot *snapshot, const frame_list *frames,
                                struct stack_owner *owner)
{
    struct python *python = snapshot->reader.python;
    struct wait *wait = &owner->wait;
    if (wait->kind != WAIT_FUTURE || wait->holder_count)
        return true;
    vector_for_each (frame, frames) {
        if (!peek_is_function(python, frame, "_run_once") ||
            !is_submitted_to(python, peek_variable(python, frame, "self"), wait->object))
            continue;
        struct who holder = stack_owner_who(owner);
        wait->detail = "queued in the event loop that this thread runs";
        wait->ending = ENDED_BY_ALL_HOLDERS;
        wait->holders = arena_copy(&snapshot->reader.arena, &holder, sizeof holder);
        wait->holder_count = wait->holders != NULL;
        return wait->holders != NULL;
    }
    return true;
}

bool event_loop_holders_find(struct stack_snapshot *snapshot, const struct stack *stacks)
{
    struct python *python = snapshot->reader.python;
    CLEANUP(vector_free) address_list tasks = {0};
    for (size_t i = 0; i < snapshot->owners.count; i++) {
        struct stack_owner *owner = &snapshot->owners.items[i];
        if (!find_own_submission(snapshot, &stacks[i].frames, owner))
            return false;
        if (!is_blocked_in_coroutine(python, &owner->wait, &stacks[i].frames))
            continue;
        if (!tasks.count && !tasks_find(python, &snapshot->threads, TASK_ASYNCIO,
                                        (struct instance_finder){0}, &tasks))
            return error_is_damage() || error_last()->code == ERROR_UNSUPPORTED;
        if (!find_holder(snapshot, &tasks, owner))
            return false;
    }
    return true;
}
