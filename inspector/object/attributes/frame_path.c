#include "object/attributes/frame_path.h"

#include "base/nearest.h"
#include "object/attributes/literal.h"
#include "object/frames/generator.h"
#include "object/frames/variables.h"
#include "object/string.h"

enum {
    MAX_NAMES_TEXT = 1000 /* leaves room for the rest of a message */
};

struct walk {
    struct python *python;
    const char *path;
    const char **next;
    struct path_end *end;
};

static int done(const struct walk *walk)
{
    return (int)(*walk->next - walk->path);
}

/* Moves past ".name" if that is the next step. */
static bool takes(struct walk *walk, const char *name)
{
    const char *step = *walk->next;
    size_t length = strlen(name);
    if (*step != '.' || identifier_length(step + 1) != length ||
        memcmp(step + 1, name, length) != 0)
        return false;
    *walk->next += 1 + length;
    return true;
}

/* A getter gives None for NULL. */
static bool arrive(struct walk *walk, address_t object, address_t location, address_t holder)
{
    *walk->end = (struct path_end){
        {.object = object ? object : walk->python->none}, object ? location : 0, holder};
    return true;
}

static bool arrive_at_slot(struct walk *walk, const struct frame *frame, struct field field)
{
    struct child slot = {0};
    return frame_read_slot(walk->python, frame->address + field.offset, &slot) &&
           arrive(walk, slot.object, slot.location, frame->holder);
}

static bool arrive_at_line(struct walk *walk, int line)
{
    if (line == NO_LINE)
        return arrive(walk, 0, 0, 0);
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

static bool step_into_locals(struct walk *walk, const struct frame *frame)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct literal key;
    const char *rest = *walk->next + 1;
    if (**walk->next != '[' && frame->namespace)
        return arrive_at_slot(walk, frame, walk->python->layout->frame.namespace);
    if (**walk->next != '[' || !literal_parse_list(&rest, ']', &arena, &key) ||
        key.kind != LITERAL_STRING)
        return fail(
            ERROR_NOT_FOUND,
            "%.*s is made only when Python asks for it; name one variable, as in %.*s['self']",
            done(walk), walk->path, done(walk), walk->path);
    *walk->next = rest;
    return frame_path_variable(walk->python, frame, key.text, walk->end);
}

static bool follow_frame(struct walk *walk, struct frame frame)
{
    const struct layout *layout = walk->python->layout;
    int line = 0;
    while (frame.address && takes(walk, "f_back")) {
        struct frame callee = frame;
        if (!frame_open_caller(walk->python, &callee, &frame))
            return false;
    }
    if (!frame.address)
        return arrive(walk, 0, 0, 0);
    if (takes(walk, "f_locals"))
        return step_into_locals(walk, &frame);
    if (takes(walk, "f_code"))
        return arrive_at_slot(walk, &frame, layout->frame.code);
    if (takes(walk, "f_globals"))
        return arrive_at_slot(walk, &frame, layout->frame.globals);
    if (takes(walk, "f_builtins"))
        return arrive_at_slot(walk, &frame, layout->frame.builtins);
    if (takes(walk, "f_lineno"))
        return frame_line(walk->python, &frame, &line) && arrive_at_line(walk, line);
    if (frame.object)
        return arrive(walk, frame.object, 0, 0);
    return fail(ERROR_NOT_FOUND,
                "%.*s is a frame that has no object yet; go on with .f_locals['name'], .f_back, "
                ".f_code, .f_globals or .f_lineno",
                done(walk), walk->path);
}

/* A step that none of the getters above takes leaves the path's end as it was. */
static bool follow_frame_object(struct walk *walk, struct object object)
{
    const char *start = *walk->next;
    struct path_end before = *walk->end;
    struct frame frame;
    if (!frame_open_object(walk->python, object.address, &frame) || !follow_frame(walk, frame))
        return false;
    if (*walk->next == start)
        *walk->end = before;
    return true;
}

static bool follow_generator(struct walk *walk, struct object object)
{
    struct generator_attributes names = generator_attributes(object);
    struct generator generator;
    struct child delegate;
    if (takes(walk, names.frame))
        return generator_open(walk->python, object.address, &generator) &&
               follow_frame(walk, generator.frame);
    if (takes(walk, names.code))
        return generator_open(walk->python, object.address, &generator) &&
               arrive(walk, generator.code, 0, object.address);
    return walk->python->features.python2 || !takes(walk, names.delegate) ||
           (generator_open(walk->python, object.address, &generator) &&
            generator_delegate(walk->python, &generator, &delegate) &&
            arrive(walk, delegate.object, delegate.location, object.address));
}

bool frame_path_follow(struct python *python, struct object object, const char *path,
                       const char **next, struct path_end *end)
{
    struct walk walk = {python, path, next, end};
    struct frame frame;
    int line = 0;
    address_t following = 0;
    if (is_generator(object))
        return follow_generator(&walk, object);
    if (object.type->kind_id == KIND_FRAME)
        return follow_frame_object(&walk, object);
    return object.type->kind_id != KIND_TRACEBACK || !takes(&walk, "tb_lineno") ||
           (traceback_open(python, object.address, &frame, &line, &following) &&
            arrive_at_line(&walk, line));
}
