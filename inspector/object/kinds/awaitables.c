/* Describes futures, tasks, and the small objects through which a coroutine awaits. */
#include "object/frames/future.h"
#include "object/text/printer.h"

static bool print_future(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    enum future_state state = FUTURE_PENDING;
    address_t name = 0;
    if (!future_read_state(python, object.address, &state) ||
        (object.type->kind_id == KIND_TASK &&
         !read_field(python, object.address, python->layout->task.name, &name)))
        return false;
    return print_format(printer, "<%s %s", type_short_name(object.type),
                        future_state_name(state)) &&
           (!name || (print_text(printer, " name='") &&
                      task_append_name(python, name, printer->out) && print_text(printer, "'"))) &&
           print_format(printer, " at " ADDRESS ">", object.address);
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

SIMPLE_KIND(future_iterator, "_asyncio.FutureIter");
SIMPLE_KIND(coroutine_wrapper, "coroutine_wrapper");
SIMPLE_KIND(async_send, "async_generator_asend");
SIMPLE_KIND(async_throw, "async_generator_athrow");
