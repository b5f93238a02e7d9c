#include "runtime/asyncio_primitives.h"

#include "object/dict.h"
#include "object/frames/generator.h"
#include "object/frames/variables.h"
#include "object/string.h"
#include "runtime/stdlib_values.h"

enum {
    MAX_MANAGERS = 64 /* `async with` blocks that a task is in at once */
};

/* Compares a string with the text. A string that cannot be read is unequal. */
static bool string_is(struct python *python, address_t string, const char *text)
{
    bool equal = false;
    return string_equals(python, string, text, strlen(text), &equal) && equal;
}

static bool field_is(struct python *python, address_t base, struct field field, const char *text)
{
    address_t string = 0;
    return read_field(python, base, field, &string) && string_is(python, string, text);
}

/* Finds the primitive whose method the frame runs, or gives 0. */
static bool find_self(struct python *python, const struct frame *frame, address_t *primitive)
{
    struct dict_entry module;
    struct variable self = {0};
    if (!dict_find(python, frame->globals, "__name__", &module))
        return false;
    bool is_in_asyncio = module.value && (string_is(python, module.value, LOCKS_MODULE) ||
                                          string_is(python, module.value, QUEUES_MODULE));
    if (is_in_asyncio && !variables_find(python, frame, "self", &self))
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

/* Adds the frame of a context manager's generator, whose `async with` blocks are the task's too. A
 * generator that is still entering or leaving is already among the frames. */
static bool add_manager(struct python *python, address_t manager, frame_list *frames)
{
    address_t address = 0;
    struct object object;
    struct generator generator = {0};
    if (!stdlib_attribute(python, manager, MANAGER_GENERATOR, &address) ||
        (address && !(object_open(python, address, &object) &&
                      (!is_generator(object) || generator_open(python, address, &generator)))))
        return false;
    vector_for_each (frame, frames) {
        if (frame->address == generator.frame.address)
            return true;
    }
    return generator.state != GENERATOR_SUSPENDED || vector_push(frames, generator.frame);
}

/* `async with` leaves a bound __aexit__ on the value stack; from 3.14, the function, then self. */
static bool add_entered(struct python *python, const struct frame *frame, uint32_t index,
                        address_list *entered, frame_list *frames)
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
        (exit.type->kind_id == KIND_METHOD &&
         !(read_field(python, address, layout->method.self, &self) &&
           object_open_field(python, address, layout->method.function, &exit))))
        return false;
    if (!self || exit.type->kind_id != KIND_FUNCTION)
        return true;
    if (field_is(python, exit.address, layout->function.name, MANAGER_EXIT_FUNCTION))
        return add_manager(python, self, frames);
    return !field_is(python, exit.address, layout->function.name, LOCK_EXIT_FUNCTION) ||
           vector_push(entered, self);
}

static bool find_entered(struct python *python, const frame_list *frames, address_list *entered)
{
    CLEANUP(vector_free) frame_list all = {0};
    vector_for_each (frame, frames) {
        if (!vector_push(&all, *frame))
            return false;
    }
    for (size_t next = 0; next < all.count && next < frames->count + MAX_MANAGERS; next++) {
        struct frame frame = all.items[next];
        for (uint32_t i = frame.stack_count; i--;) {
            if (!add_entered(python, &frame, i, entered, &all))
                return false;
        }
    }
    return true;
}

/* Removes the first occurrence of an address. Returns false if there is none. */
static bool drop_first(address_list *list, address_t unwanted)
{
    vector_for_each (address, list) {
        if (*address == unwanted) {
            size_t later = --list->count - (size_t)(address - list->items);
            memmove(address, address + 1, later * sizeof *address);
            return true;
        }
    }
    return false;
}

/* A task in __aenter__() does not hold the primitive yet. A task in a Condition's wait() has
 * released that Condition, or the lock that it was made with. */
static bool drop_released(struct python *python, const struct frame *frame, address_t self,
                          address_list *entered)
{
    struct field name = python->layout->code.name;
    address_t lock = 0;
    bool is_waiting = field_is(python, frame->code, name, "wait");
    if (!(is_waiting || field_is(python, frame->code, name, "__aenter__")) ||
        drop_first(entered, self))
        return true;
    if (is_waiting && !stdlib_attribute(python, self, CONDITION_LOCK, &lock))
        return false;
    drop_first(entered, lock);
    return true;
}

bool primitives_find(struct python *python, const frame_list *frames, struct primitives *found)
{
    address_t last = 0;
    if (!find_entered(python, frames, &found->entered))
        return false;
    vector_for_each (frame, frames) {
        address_t self = 0;
        if (!find_self(python, frame, &self))
            return false;
        if (!self)
            break;
        if ((self != last && !vector_push(&found->awaited, self)) ||
            !drop_released(python, frame, self, &found->entered))
            return false;
        last = self;
    }
    return true;
}

void primitives_free(struct primitives *found)
{
    vector_free(&found->awaited);
    vector_free(&found->entered);
}
