#include "runtime/waits/event_loops.h"

#include "runtime/waits/managers.h"

enum {
    CODE_FLAG_COROUTINE = 1 << 7 /* Include/cpython/code.h */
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

bool event_loop_holders_find(struct stack_snapshot *snapshot, const struct stack *stacks)
{
    struct python *python = snapshot->reader.python;
    CLEANUP(vector_free) address_list tasks = {0};
    for (size_t i = 0; i < snapshot->owners.count; i++) {
        struct stack_owner *owner = &snapshot->owners.items[i];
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
