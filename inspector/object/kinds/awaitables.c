/* Futures, tasks, and the small objects through which a coroutine awaits. */
#include "object/frames/future.h"
#include "object/kind.h"
#include "object/text/printer.h"

static bool print_future(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    enum future_state state = FUTURE_PENDING;
    address_t name = 0;
    if (!future_read_state(python, object.address, &state) ||
        (object.type->kind == &task_kind &&
         !read_field(python, object.address, python->layout->task.name, &name)))
        return false;
    text_printf(printer->out, "<%s %s", type_short_name(object.type), future_state_name(state));
    if (name) {
        text_append(printer->out, " name='");
        if (!task_append_name(python, name, printer->out))
            return false;
        text_append_char(printer->out, '\'');
    }
    text_printf(printer->out, " at " ADDRESS ">", object.address);
    return true;
}

const struct kind future_kind = {
    .names = {"_asyncio.Future"},
    .shape = KIND_SHAPE(future),
    .owns_fields = true,
    .getters =
        (const struct kind_getter[]){
            {"_loop", "fut_loop"},
            {"_result", "fut_result"},
            {"_exception", "fut_exception"},
            {0},
        },
    .print = print_future,
};

/* A task starts with the fields of a future, whose getters it inherits. */
const struct kind task_kind = {
    .names = {"_asyncio.Task"},
    .shape = KIND_SHAPE(task),
    .owns_fields = true,
    .getters =
        (const struct kind_getter[]){
            {"_coro", "task_coro"},
            {"_fut_waiter", "task_fut_waiter"},
            {0},
        },
    .print = print_future,
};

const struct kind future_iterator_kind = {
    .names = {"_asyncio.FutureIter"},
    .shape = KIND_SHAPE(future_iterator),
    .owns_fields = true,
};

const struct kind coroutine_wrapper_kind = {
    .names = {"coroutine_wrapper"},
    .shape = KIND_SHAPE(coroutine_wrapper),
    .owns_fields = true,
};

const struct kind async_send_kind = {
    .names = {"async_generator_asend"},
    .shape = KIND_SHAPE(async_send),
    .owns_fields = true,
};

const struct kind async_throw_kind = {
    .names = {"async_generator_athrow"},
    .shape = KIND_SHAPE(async_throw),
    .owns_fields = true,
};
