#include "object/attributes/frame_path.h"

#include "base/nearest.h"
#include "object/attributes/literal.h"
#include "object/frames/generator.h"
#include "object/frames/variables.h"
#include "object/libraries/greenlet.h"
#include "object/string.h"

enum {
    MAX_NAMES_TEXT = 1000 /* leaves room for the rest of a message */
};

static int length_taken(const struct path_walk *walk)
{
    return (int)(walk->next - walk->path);
}

static bool arrive_at_slot(struct path_walk *walk, const struct frame *frame, struct field field)
{
    struct child slot = {0};
    return frame_read_slot(walk->python, frame->address + field.offset, &slot) &&
           path_arrive(walk, slot.object, slot.location, frame->holder);
}

static bool arrive_at_line(struct path_walk *walk, int line)
{
    if (line == NO_LINE)
        return path_arrive(walk, 0, 0, 0);
    const char *digits = arena_printf(&walk->python->arena, "%d", line);
    *walk->end = (struct path_end){.value = {.type_name = "int", .repr = digits}};
    return digits != NULL;
}

static bool fail_no_variable(struct python *python, const struct frame *frame, const char *name)
{
    CLEANUP(vector_free) variable_list variables = {0};
    struct nearest nearest = {.wanted = name};
    SCOPED_TEXT(function);
    SCOPED_TEXT(names);
    size_t left_out = 0;
    if (!variables_list(python, frame, &variables) ||
        !string_append_field(python, frame->code, python->layout->code.name, &function))
        return false;
    vector_for_each (variable, &variables) {
        SCOPED_TEXT(bound);
        if (!string_append(python, variable->name, &bound))
            continue;
        nearest_offer(&nearest, text_string(&bound));
        if (names.length < MAX_NAMES_TEXT)
            text_printf(&names, "%s%.100s", names.length ? ", " : "", text_string(&bound));
        else
            left_out++;
    }
    if (*nearest.name)
        return fail(ERROR_NOT_FOUND, "the frame of %s has no variable '%s'; did you mean '%s'?",
                    text_string(&function), name, nearest.name);
    /* No command lists the variables of a frame that is on no stack, so the message does. */
    if (left_out)
        text_printf(&names, " and %zu more", left_out);
    return fail(ERROR_NOT_FOUND, "the frame of %s has no value for '%s'; it has %s%s",
                text_string(&function), name, names.length ? "values for " : "none at all",
                text_string(&names));
}

bool frame_path_variable(struct python *python, const struct frame *frame, const char *name,
                         struct path_end *end)
{
    struct variable variable;
    if (!variables_find(python, frame, name, &variable))
        return false;
    *end = (struct path_end){{.object = variable.value},
                             variable.location,
                             variable.cell ? variable.cell : frame->holder};
    return variable.value || fail_no_variable(python, frame, name);
}

static bool step_into_locals(struct path_walk *walk, const struct frame *frame)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct literal key;
    const char *rest = walk->next + 1;
    if (*walk->next != '[' && frame->namespace)
        return arrive_at_slot(walk, frame, walk->python->layout->frame.namespace);
    if (*walk->next != '[' || !literal_parse_list(&rest, ']', &arena, &key) ||
        key.kind != LITERAL_STRING)
        return fail(
            ERROR_NOT_FOUND,
            "%.*s is made only when Python asks for it; name one variable, as in %.*s['self']",
            length_taken(walk), walk->path, length_taken(walk), walk->path);
    walk->next = rest;
    return frame_path_variable(walk->python, frame, key.text, walk->end);
}

static bool follow_frame(struct path_walk *walk, struct frame frame)
{
    const struct layout *layout = walk->python->layout;
    int line = 0;
    while (frame.address && path_take_name(walk, "f_back")) {
        struct frame callee = frame;
        if (!frame_open_caller(walk->python, &callee, &frame))
            return false;
    }
    if (!frame.address)
        return path_arrive(walk, 0, 0, 0);
    if (path_take_name(walk, "f_locals"))
        return step_into_locals(walk, &frame);
    if (path_take_name(walk, "f_code"))
        return arrive_at_slot(walk, &frame, layout->frame.code);
    if (path_take_name(walk, "f_globals"))
        return arrive_at_slot(walk, &frame, layout->frame.globals);
    if (path_take_name(walk, "f_builtins"))
        return arrive_at_slot(walk, &frame, layout->frame.builtins);
    if (path_take_name(walk, "f_lineno"))
        return frame_line(walk->python, &frame, &line) && arrive_at_line(walk, line);
    if (frame.object)
        return path_arrive(walk, frame.object, 0, 0);
    return fail(ERROR_NOT_FOUND,
                "%.*s is a frame that has no object yet; go on with .f_locals['name'], .f_back, "
                ".f_code, .f_globals or .f_lineno",
                length_taken(walk), walk->path);
}

/* Leaves the path's end unchanged if the next step is not one of a frame's getters. */
static bool follow_frame_object(struct path_walk *walk)
{
    const char *start = walk->next;
    struct path_end before = *walk->end;
    struct frame frame;
    if (!frame_open_object(walk->python, walk->object.address, &frame) ||
        !follow_frame(walk, frame))
        return false;
    if (walk->next == start)
        *walk->end = before;
    return true;
}

static bool follow_generator(struct path_walk *walk)
{
    struct object object = walk->object;
    struct generator_attributes names = generator_attributes(object);
    struct generator generator;
    struct child delegate;
    if (path_take_name(walk, names.frame))
        return generator_open(walk->python, object.address, &generator) &&
               follow_frame(walk, generator.frame);
    if (path_take_name(walk, names.code))
        return generator_open(walk->python, object.address, &generator) &&
               path_arrive(walk, generator.code, 0, object.address);
    return walk->python->features.python2 || !path_take_name(walk, names.delegate) ||
           (generator_open(walk->python, object.address, &generator) &&
            generator_delegate(walk->python, &generator, &delegate) &&
            path_arrive(walk, delegate.object, delegate.location, object.address));
}

/* The greenlet's own walk finds the callers, because some of its releases unlink them. */
static bool follow_greenlet(struct path_walk *walk)
{
    struct greenlet greenlet;
    struct greenlet_walk frames = {0};
    if (!greenlet_open(walk->python, walk->object, &greenlet))
        return false;
    if (greenlet.state == GREENLET_UNKNOWN || !path_take_name(walk, "gr_frame"))
        return true;
    do {
        if (!greenlet_next_frame(walk->python, &greenlet, &frames))
            return false;
    } while (frames.frame.address && path_take_name(walk, "f_back"));
    return follow_frame(walk, frames.frame);
}

bool frame_path_follow(struct path_walk *walk)
{
    struct object object = walk->object;
    struct frame frame;
    int line = 0;
    address_t following = 0;
    if (is_generator(object))
        return follow_generator(walk);
    if (object.type->kind_id == KIND_FRAME)
        return follow_frame_object(walk);
    if (object.type->kind_id == KIND_GREENLET)
        return follow_greenlet(walk);
    return object.type->kind_id != KIND_TRACEBACK || !path_take_name(walk, "tb_lineno") ||
           (traceback_open(walk->python, object.address, &frame, &line, &following) &&
            arrive_at_line(walk, line));
}
