#include "runtime/async_managers.h"

#include "object/frames/generator.h"
#include "object/string.h"
#include "runtime/waits/releases.h"

#include <fnmatch.h>

enum {
    MAX_GENERATORS = 64,     /* that one task has entered at once */
    MAX_STACKED_EXITS = 256, /* in all of a task's exit stacks */
};

enum exit_kind {
    EXIT_OTHER,
    EXIT_LOCK,
    EXIT_GENERATOR,
    EXIT_STACK,
    EXIT_GROUP,
    EXIT_TIMEOUT,
};

struct exit_function {
    const char *pattern; /* of its __qualname__ */
    enum exit_kind kind;
};

/* Those of asyncio, trio, AnyIO and contextlib, and the timeouts of async-timeout and aiohttp. */
static const struct exit_function exit_functions[] = {
    {"_ContextManagerMixin.__aexit__", EXIT_LOCK},
    {"AsyncContextManagerMixin.__aexit__", EXIT_LOCK},
    {"Semaphore.__aexit__", EXIT_LOCK},
    {"*ExitStack.__*exit__", EXIT_STACK},
    {"TaskGroup.__aexit__", EXIT_GROUP},
    {"_*GeneratorContextManager.__*exit__", EXIT_GENERATOR},
    {"*[Tt]imeout*.__*exit__", EXIT_TIMEOUT},
    {"TimerContext.__exit__", EXIT_TIMEOUT},
    {"CancelScope.__exit__", EXIT_TIMEOUT},
    {"*", EXIT_OTHER},
};

static bool classify(struct python *python, address_t function, struct async_managers *found,
                     enum exit_kind *kind)
{
    const struct exit_function *exit = address_map_get(&found->exits, function);
    if (!exit) {
        SCOPED_TEXT(name);
        if (!string_append_field(python, function, python->layout->function.name, &name))
            return false;
        const struct exit_function *last = &exit_functions[COUNT_OF(exit_functions) - 1];
        for (exit = exit_functions; exit < last && fnmatch(exit->pattern, text_string(&name), 0);)
            exit++;
        if (!address_map_put(&found->exits, function, (void *)exit))
            return false;
    }
    *kind = exit->kind;
    return true;
}

static bool read_stack_value(struct python *python, const struct frame *frame, uint32_t index,
                             address_t *value)
{
    struct child slot = {0};
    address_t location = frame_slot(python->layout, frame, frame->variable_count + index);
    bool was_read = index >= frame->stack_count || frame_read_slot(python, location, &slot);
    *value = slot.object;
    return was_read;
}

static bool has_frame(const frame_list *frames, address_t address)
{
    vector_for_each (frame, frames) {
        if (frame->address == address)
            return true;
    }
    return false;
}

/* The search of one task. */
struct search {
    struct python *python;
    const frame_list *frames;
    struct async_managers *found;
    size_t stacked_count;
};

static bool add_frame(struct search *search, const struct frame *frame);
static bool add_value(struct search *search, address_t address, const struct frame *frame,
                      uint32_t index);

/* The blocks of a generator that a task has entered or iterates over are the task's too. One that
 * the task is awaiting is already among its frames. */
static bool add_generator(struct search *search, address_t address)
{
    frame_list *seen = &search->found->generators;
    struct object object;
    struct generator generator = {0};
    if (address &&
        !(object_open(search->python, address, &object) &&
          (!is_generator(object) || generator_open(search->python, address, &generator))))
        return false;
    return generator.state != GENERATOR_SUSPENDED || seen->count == MAX_GENERATORS ||
           has_frame(search->frames, generator.frame.address) ||
           has_frame(seen, generator.frame.address) ||
           (vector_push(seen, generator.frame) && add_frame(search, &generator.frame));
}

static bool add_stacked(struct search *search, address_t stack)
{
    CLEANUP(vector_free) address_list exits = {0};
    peek_stacked_exits(search->python, stack, MAX_STACKED_EXITS - search->stacked_count, &exits);
    search->stacked_count += exits.count;
    for (size_t i = exits.count; i--;) {
        if (!add_value(search, exits.items[i], NULL, 0))
            return false;
    }
    return true;
}

/* A timeout that does not show its time is taken to have one. */
static bool add_timeout(struct python *python, address_t manager, struct async_managers *found)
{
    address_t time = 0;
    bool is_set = true;
    if (!stdlib_attribute(python, manager, "_when", &time) ||
        (!time && !stdlib_attribute(python, manager, "_deadline", &time)) ||
        (time && !stdlib_is_time_limit(python, time, &is_set)))
        return false;
    found->has_timeout |= is_set;
    if (is_set)
        found->timed_group_count = found->groups.count;
    return true;
}

static bool add_manager(struct search *search, enum exit_kind kind, address_t manager)
{
    address_t generator = 0;
    switch (kind) {
    case EXIT_LOCK:
        return vector_push(&search->found->entered, manager);
    case EXIT_GENERATOR:
        return stdlib_attribute(search->python, manager, MANAGER_GENERATOR, &generator) &&
               add_generator(search, generator);
    case EXIT_STACK:
        return add_stacked(search, manager);
    case EXIT_GROUP:
        return vector_push(&search->found->groups, manager);
    case EXIT_TIMEOUT:
        return add_timeout(search->python, manager, search->found);
    default:
        return true;
    }
}

/* `async with` leaves a bound __aexit__ on the value stack; from 3.14, the function, then self.
 * `frame` is NULL for a value that is on no value stack. */
static bool add_value(struct search *search, address_t address, const struct frame *frame,
                      uint32_t index)
{
    struct python *python = search->python;
    const struct layout *layout = python->layout;
    address_t self = 0;
    struct object exit;
    enum exit_kind kind = EXIT_OTHER;
    if (!address)
        return true;
    if (!object_open(python, address, &exit) ||
        (exit.type->kind_id == KIND_METHOD &&
         !(read_field(python, address, layout->method.self, &self) &&
           object_open_field(python, address, layout->method.function, &exit))))
        return false;
    if (exit.type->kind_id == KIND_GENERATOR || exit.type->kind_id == KIND_ASYNC_GENERATOR)
        return add_generator(search, exit.address);
    return exit.type->kind_id != KIND_FUNCTION ||
           ((self || !frame || read_stack_value(python, frame, index + 1, &self)) &&
            (!self || classify(python, exit.address, search->found, &kind)) &&
            add_manager(search, kind, self));
}

static bool add_frame(struct search *search, const struct frame *frame)
{
    for (uint32_t i = frame->stack_count; i--;) {
        address_t address = 0;
        if (!read_stack_value(search->python, frame, i, &address) ||
            !add_value(search, address, frame, i))
            return false;
    }
    return true;
}

bool async_managers_find(struct python *python, const frame_list *frames,
                         struct async_managers *found)
{
    struct search search = {python, frames, .found = found};
    found->entered.count = found->groups.count = found->generators.count = 0;
    found->has_timeout = false;
    found->timed_group_count = 0;
    vector_for_each (frame, frames) {
        if (!add_frame(&search, frame))
            return false;
    }
    vector_for_each (frame, &found->generators)
        releases_drop_stepped_out(python, frame, &found->entered);
    return true;
}

void async_managers_free(struct async_managers *found)
{
    vector_free(&found->entered);
    vector_free(&found->groups);
    address_map_free(&found->exits);
    vector_free(&found->generators);
}
