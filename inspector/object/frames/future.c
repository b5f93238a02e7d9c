#include "object/frames/future.h"

#include "object/integer.h"
#include "object/string.h"

const char *future_state_name(enum future_state state)
{
    static const char *const names[] = {
        [FUTURE_PENDING] = "pending",
        [FUTURE_CANCELLED] = "cancelled",
        [FUTURE_FINISHED] = "finished",
    };
    return names[state];
}

bool future_read_state(struct python *python, address_t future, enum future_state *state)
{
    uint64_t number = 0;
    if (!read_field(python, future, python->layout->future.state, &number))
        return false;
    *state = (enum future_state)number;
    return number <= FUTURE_FINISHED ||
           fail_at(ERROR_CORRUPT, future, "the future at " ADDRESS " is in no known state", future);
}

bool task_append_name(struct python *python, address_t name, struct text *out)
{
    struct object object;
    int64_t number = 0;
    if (!object_open(python, name, &object))
        return false;
    if (is_string(object))
        return string_append(python, name, out);
    if (!integer_read(python, name, &number))
        return error_last()->code == ERROR_UNSUPPORTED &&
               fail_at(ERROR_CORRUPT, name, "no name of a task at " ADDRESS, name);
    text_printf(out, TASK_NAME_PREFIX "%" PRId64, number);
    return true;
}
