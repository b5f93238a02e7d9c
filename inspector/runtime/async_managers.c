#include "runtime/async_managers.h"

#include "object/frames/generator.h"
#include "object/string.h"

#include <fnmatch.h>

enum {
    MAX_GENERATORS = 64 /* that one task has entered at once */
};

enum exit_kind {
    EXIT_OTHER,
    EXIT_LOCK,
    EXIT_GENERATOR,
    EXIT_TIMEOUT,
};

struct exit_function {
    const char *pattern; /* of its __qualname__ */
    enum exit_kind kind;
};

/* Those of asyncio, trio, contextlib, and of the timeouts of async-timeout, aiohttp and AnyIO. */
static const struct exit_function exit_functions[] = {
    {"_ContextManagerMixin.__aexit__", EXIT_LOCK},
    {"AsyncContextManagerMixin.__aexit__", EXIT_LOCK},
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

/* The `async with` blocks of a manager's generator are the task's too. A generator that is still
 * entering or leaving is already among the task's frames. */
static bool add_generator(struct python *python, address_t manager, const frame_list *frames,
                          struct async_managers *found)
{
    address_t address = 0;
    struct object object;
    struct generator generator = {0};
    if (!stdlib_attribute(python, manager, MANAGER_GENERATOR, &address) ||
        (address && !(object_open(python, address, &object) &&
                      (!is_generator(object) || generator_open(python, address, &generator)))))
        return false;
    return generator.state != GENERATOR_SUSPENDED || has_frame(frames, generator.frame.address) ||
           has_frame(&found->generators, generator.frame.address) ||
           vector_push(&found->generators, generator.frame);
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
    return true;
}

/* `async with` leaves a bound __aexit__ on the value stack; from 3.14, the function, then self. */
static bool add_entered(struct python *python, const struct frame *frame, uint32_t index,
                        const frame_list *frames, struct async_managers *found)
{
    const struct layout *layout = python->layout;
    address_t address = 0;
    address_t self = 0;
    struct object exit;
    enum exit_kind kind = EXIT_OTHER;
    if (!read_stack_value(python, frame, index, &address))
        return false;
    if (!address)
        return true;
    if (!object_open(python, address, &exit) ||
        (exit.type->kind_id == KIND_METHOD &&
         !(read_field(python, address, layout->method.self, &self) &&
           object_open_field(python, address, layout->method.function, &exit))))
        return false;
    if (exit.type->kind_id != KIND_FUNCTION)
        return true;
    if ((!self && !read_stack_value(python, frame, index + 1, &self)) ||
        (self && !classify(python, exit.address, found, &kind)))
        return false;
    if (kind == EXIT_GENERATOR)
        return add_generator(python, self, frames, found);
    if (kind == EXIT_TIMEOUT)
        return add_timeout(python, self, found);
    return kind != EXIT_LOCK || vector_push(&found->entered, self);
}

bool async_managers_find(struct python *python, const frame_list *frames,
                         struct async_managers *found)
{
    found->entered.count = found->generators.count = 0;
    found->has_timeout = false;
    for (size_t next = 0; next < frames->count + min_u64(found->generators.count, MAX_GENERATORS);
         next++) {
        struct frame frame = next < frames->count ? frames->items[next]
                                                  : found->generators.items[next - frames->count];
        for (uint32_t i = frame.stack_count; i--;) {
            if (!add_entered(python, &frame, i, frames, found))
                return false;
        }
    }
    return true;
}

void async_managers_free(struct async_managers *found)
{
    vector_free(&found->entered);
    address_map_free(&found->exits);
    vector_free(&found->generators);
}
