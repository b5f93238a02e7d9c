#include "runtime/tasks.h"

#include "object/frames/generator.h"
#include "object/libraries/greenlet.h"
#include "runtime/asyncio_tasks.h"
#include "runtime/given_name.h"
#include "runtime/libraries/sqlalchemy.h"
#include "runtime/libraries/trio.h"
#include "target/regions.h"

const char *task_kind_name(enum task_kind kind)
{
    static const char *const names[] = {
        [TASK_ASYNCIO] = "asyncio", [TASK_TRIO] = "trio", [TASK_GREENLET] = "greenlet"};
    return names[kind];
}

bool tasks_may_exist(struct python *python, const struct thread_list *threads, enum task_kind kind,
                     bool *may_exist)
{
    CLEANUP(vector_free) address_list runners = {0};
    address_t greenlet = 0;
    *may_exist = false;
    for (size_t i = 0; i < threads->interpreters.count && !*may_exist; i++) {
        address_t interpreter = threads->interpreters.items[i].address;
        if (!(kind == TASK_ASYNCIO ? asyncio_has_tasks(python, threads, interpreter, may_exist)
              : kind == TASK_TRIO
                  ? trio_list_runners(python, interpreter, &runners)
                  : stdlib_global(python, interpreter, "greenlet", "greenlet", &greenlet)))
            return false;
        *may_exist |= runners.count || greenlet;
    }
    return true;
}

static bool find_greenlets(struct python *python, const struct thread_list *threads,
                           struct instance_finder finder, address_list *tasks)
{
    CLEANUP(vector_free) address_list all = {0};
    bool is_loaded = false;
    address_t unknown = 0;
    if (!finder.find || !tasks_may_exist(python, threads, TASK_GREENLET, &is_loaded))
        return !finder.find;
    bool found_all = !is_loaded || finder.find(finder.context, is_greenlet_type, &all);
    struct error failure = *error_last();
    if (!found_all && !error_is_damage())
        return false;
    vector_for_each (address, &all) {
        struct object object;
        struct greenlet greenlet;
        if (!object_open(python, *address, &object) || !greenlet_open(python, object, &greenlet)) {
            if (!error_is_damage())
                return false;
            greenlet.state = GREENLET_UNKNOWN;
        }
        if (greenlet.state == GREENLET_UNKNOWN)
            unknown = *address;
        if ((greenlet.state == GREENLET_RUNNING || greenlet.state == GREENLET_SUSPENDED) &&
            !vector_push(tasks, *address))
            return false;
    }
    if (!found_all)
        return fail_again(&failure);
    return !unknown ||
           fail_at(ERROR_CORRUPT, unknown,
                   "the greenlet at " ADDRESS " is damaged, or of a release that is not known",
                   unknown);
}

/* A task of asyncio can be on several lists. */
static bool drop_repeats(address_list *tasks, size_t first)
{
    CLEANUP(address_map_free) struct address_map seen = {0};
    size_t kept = first;
    for (size_t i = first; i < tasks->count; i++) {
        size_t known = seen.count;
        if (!address_map_put(&seen, tasks->items[i], tasks))
            return false;
        if (seen.count > known)
            tasks->items[kept++] = tasks->items[i];
    }
    tasks->count = kept;
    return true;
}

bool tasks_find(struct python *python, const struct thread_list *threads, enum task_kind kind,
                struct instance_finder finder, address_list *tasks)
{
    if (kind == TASK_GREENLET)
        return find_greenlets(python, threads, finder, tasks);
    size_t first = tasks->count;
    bool found_all = true;
    vector_for_each (interpreter, &threads->interpreters) {
        if (kind == TASK_TRIO ? trio_find_tasks(python, interpreter->address, tasks)
                              : asyncio_find_tasks(python, threads, interpreter->address, tasks))
            continue;
        if (!error_is_damage())
            return false;
        found_all = false;
    }
    return drop_repeats(tasks, first) && found_all;
}

/* gevent lets a program set `name`. A greenlet has none of its own. */
static bool read_greenlet(struct python *python, struct object object, struct task *task,
                          address_t *name)
{
    struct greenlet greenlet;
    struct object value;
    if (!greenlet_open(python, object, &greenlet) ||
        !stdlib_attribute(python, object.address, "name", name))
        return false;
    if (*name && !(object_open(python, *name, &value) && is_string(value)))
        *name = 0;
    task->kind = TASK_GREENLET;
    task->state = greenlet.state == GREENLET_DEAD ? FUTURE_FINISHED : FUTURE_PENDING;
    task->name = greenlet.is_main ? MAIN_GREENLET_NAME : NULL;
    return true;
}

bool task_open(struct python *python, address_t address, struct task *task)
{
    struct object object;
    address_t name = 0;
    *task = (struct task){.address = address};
    if (!object_open(python, address, &object) ||
        !(object.type->kind_id == KIND_GREENLET ? read_greenlet
          : trio_is_task(python, object.type)   ? trio_read_task
                                                : asyncio_read_task)(python, object, task, &name))
        return false;
    address_t *optional[] = {&task->coroutine, &task->awaited, &task->exception, &name};
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        if (*optional[i] == python->none)
            *optional[i] = 0;
    }
    SCOPED_TEXT(text);
    task->given_name = task->name;
    if (!name)
        return true;
    if (!task_append_name(python, name, &text) ||
        !(task->given_name = text_keep(&text, &python->arena)))
        return false;
    task->name = given_name_to_show(python, name, task->given_name);
    return true;
}

bool task_is_called(const struct task *task, const char *word)
{
    char *end = NULL;
    return (task->given_name && strcmp(task->given_name, word) == 0) ||
           (strncasecmp(word, "0x", 2) == 0 && strtoull(word, &end, 16) == task->address && !*end);
}

bool task_fail_not_found(const char *word)
{
    return fail(ERROR_NOT_FOUND, "no task has the name or address '%s'; `obhead tasks` lists them",
                word);
}

static void reverse_from(frame_list *frames, size_t first)
{
    for (size_t last = frames->count; first + 1 < last; first++, last--) {
        struct frame frame = frames->items[first];
        frames->items[first] = frames->items[last - 1];
        frames->items[last - 1] = frame;
    }
}

/* Appends the frames innermost first. */
static bool add_greenlet_frames(struct python *python, address_t address, frame_list *frames)
{
    struct object object;
    struct greenlet greenlet = {0};
    struct greenlet_walk walk = {0};
    if (!object_open_as(python, address, KIND_GREENLET, &object) ||
        !greenlet_open(python, object, &greenlet))
        return false;
    while (greenlet_next_frame(python, &greenlet, &walk)) {
        if (!walk.frame.address)
            return true;
        if (!vector_push(frames, walk.frame))
            return false;
    }
    return false;
}

/* A greenlet runs on its thread's own C stack, below the place where it began. */
static const struct thread *find_runner(struct python *python, const struct thread_list *threads,
                                        const struct greenlet *greenlet)
{
    const struct thread *runner = NULL;
    address_t place = greenlet->is_main ? greenlet->stack_start : greenlet->stack_stop;
    const struct region *region = target_region_at(python->target, place);
    uint64_t least = UINT64_MAX;
    vector_for_each (thread, &threads->threads) {
        address_t sp = thread->native ? thread->native->sp : 0;
        uint64_t distance = max_u64(sp, place) - min_u64(sp, place);
        if (region && sp >= region->start && sp < region->end && distance < least) {
            runner = thread;
            least = distance;
        }
    }
    return runner;
}

static bool read_greenlet_stack(struct python *python, const struct thread_list *threads,
                                address_t address, struct task_stack *stack)
{
    struct object object;
    struct greenlet greenlet;
    CLEANUP(stack_free) struct stack running = {0};
    if (!object_open(python, address, &object) || !greenlet_open(python, object, &greenlet))
        return false;
    if (greenlet.state != GREENLET_RUNNING)
        return add_greenlet_frames(python, address, &stack->frames);
    stack->thread = find_runner(python, threads, &greenlet);
    if (stack->thread && !stack_read(python, stack->thread, &running))
        return false;
    vector_for_each (frame, &running.frames) {
        if (!vector_push(&stack->frames, *frame))
            return false;
    }
    return !running.damage || fail(ERROR_CORRUPT, "%s", running.damage);
}

/* A running coroutine does not say what it awaits, but its thread has those frames. */
static bool find_running_frames(struct python *python, const struct thread_list *threads,
                                address_t outermost, struct task_stack *found)
{
    vector_for_each (thread, &threads->threads) {
        CLEANUP(stack_free) struct stack stack = {0};
        if (!stack_read(python, thread, &stack))
            return false;
        for (size_t level = stack.frames.count; level--;) {
            if (stack.frames.items[level].address == outermost)
                found->thread = thread;
            if (found->thread && !vector_push(&found->frames, stack.frames.items[level]))
                return false;
        }
        if (found->thread)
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

/* A coroutine may await on behalf of a greenlet that it drives, whose frames then come next. */
static bool add_driven_frames(struct python *python, const struct frame *frame,
                              struct task_stack *stack)
{
    size_t first = stack->frames.count;
    address_t greenlet = 0;
    bool is_driver = false;
    if (address_map_get(&stack->plain_codes, frame->code))
        return true;
    if (!sqlalchemy_is_driver(python, frame, &is_driver) ||
        !(is_driver ? sqlalchemy_find_greenlet(python, frame, &greenlet)
                    : address_map_put(&stack->plain_codes, frame->code, stack)))
        return false;
    if (!greenlet)
        return true;
    stack->greenlet = greenlet;
    bool added = add_greenlet_frames(python, greenlet, &stack->frames);
    reverse_from(&stack->frames, first);
    return added;
}

static bool list_outermost_first(struct python *python, const struct thread_list *threads,
                                 address_t awaited, struct task_stack *stack)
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
             !find_running_frames(python, threads, generator.frame.address, stack)))
            return false;
        if (!stack->thread && generator.state != GENERATOR_FINISHED &&
            !(vector_push(&stack->frames, generator.frame) &&
              add_driven_frames(python, &generator.frame, stack)))
            return false;
        awaited = delegate.object;
    }
    return true;
}

bool task_read_stack(struct python *python, const struct thread_list *threads,
                     const struct task *task, struct task_stack *stack)
{
    stack->frames.count = 0;
    *stack = (struct task_stack){.frames = stack->frames, .plain_codes = stack->plain_codes};
    if (task->kind == TASK_GREENLET)
        return read_greenlet_stack(python, threads, task->address, stack);
    bool listed = list_outermost_first(python, threads, task->coroutine, stack);
    reverse_from(&stack->frames, 0);
    return listed;
}

void task_stack_free(struct task_stack *stack)
{
    vector_free(&stack->frames);
    address_map_free(&stack->plain_codes);
}
