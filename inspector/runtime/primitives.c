#include "runtime/primitives.h"

#include "object/dict.h"
#include "object/frames/variables.h"
#include "object/kind.h"
#include "object/string.h"

/* What cannot be read is unequal. */
static bool says(struct python *python, address_t string, const char *text)
{
    bool equal = false;
    return string_equals(python, string, text, strlen(text), &equal) && equal;
}

static bool field_says(struct python *python, address_t base, struct field field, const char *text)
{
    address_t string = 0;
    return read_field(python, base, field, &string) && says(python, string, text);
}

/* The primitive whose method the frame runs; else 0. */
static bool find_self(struct python *python, const struct frame *frame, address_t *primitive)
{
    struct dict_entry module;
    struct variable self = {0};
    if (!dict_find(python, frame->globals, "__name__", &module))
        return false;
    bool is_asyncios = module.value && (says(python, module.value, LOCKS_MODULE) ||
                                        says(python, module.value, QUEUES_MODULE));
    if (is_asyncios && !variables_find(python, frame, "self", &self))
        return false;
    *primitive = self.value;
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

/* `async with` leaves a bound __aexit__ on the value stack; from 3.14, the function, then self. */
static bool add_entered(struct python *python, const struct frame *frame, uint32_t index,
                        task_addresses *entered)
{
    const struct layout *layout = python->layout;
    address_t address = 0;
    address_t self = 0;
    struct object exit;
    if (!read_stack_value(python, frame, index, &address) ||
        !read_stack_value(python, frame, index + 1, &self))
        return false;
    if (!address)
        return true;
    if (!object_open(python, address, &exit) ||
        (exit.type->kind == &method_kind &&
         !(read_field(python, address, layout->method.self, &self) &&
           object_open_field(python, address, layout->method.function, &exit))))
        return false;
    return !self || exit.type->kind != &function_kind ||
           !field_says(python, exit.address, layout->function.name, LOCK_EXIT_FUNCTION) ||
           vector_push(entered, self);
}

static void drop_first(task_addresses *list, address_t unwanted)
{
    size_t count = 0;
    vector_for_each (address, list) {
        if (*address == unwanted)
            unwanted = 0;
        else
            list->items[count++] = *address;
    }
    list->count = count;
}

bool primitives_find(struct python *python, const frame_list *frames, struct primitives *found)
{
    const struct frame *outermost = NULL; /* of the innermost frames, that are asyncio's own */
    address_t last = 0;
    vector_for_each (frame, frames) {
        address_t self = 0;
        if (!find_self(python, frame, &self))
            return false;
        if (!self)
            break;
        if (self != last && !vector_push(&found->awaited, self))
            return false;
        last = self;
        outermost = frame;
    }
    vector_for_each (frame, frames) {
        for (uint32_t i = frame->stack_count; i--;) {
            if (!add_entered(python, frame, i, &found->entered))
                return false;
        }
    }
    /* In __aenter__() it has not entered yet, and in a Condition's wait() it has stepped out. */
    if (outermost && !field_says(python, outermost->code, python->layout->code.name, "acquire"))
        drop_first(&found->entered, last);
    return true;
}

void primitives_free(struct primitives *found)
{
    vector_free(&found->awaited);
    vector_free(&found->entered);
}
