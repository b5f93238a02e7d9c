/* Describes code objects, frames, tracebacks, generators and coroutines. */
#include "object/frames/generator.h"
#include "object/text/printer.h"

static bool form_by_size(struct python *python, struct object object, struct form *form)
{
    if (object.type->itemsize && !form_add_items(python, object, form))
        return false;
    form->size = align_up(form->size, WORD);
    return true;
}

static bool code_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    address_t cache = 0;
    if (!read_field(python, object.address, layout->code.cache, &cache))
        return false;
    for (uint32_t offset = 0; cache && offset < layout->code_cache.shape.size; offset += WORD) {
        struct child child = {.via = VIA_FIELD, .name = "_co_cached"};
        if (!children_visit_word(python, cache + offset, child, visitor))
            return false;
    }
    return true;
}

static bool print_code(struct printer *printer, struct object object)
{
    const struct layout *layout = printer->python->layout;
    uint64_t line = 0;
    return print_text(printer, "<code object ") &&
           read_field(printer->python, object.address, layout->code.first_line, &line) &&
           print_name(printer, object.address, layout->code.name) &&
           print_format(printer, " at " ADDRESS ", file \"", object.address) &&
           print_name(printer, object.address, layout->code.file) &&
           print_format(printer, "\", line %d>", line ? (int)line : NO_LINE);
}

const struct kind code_kind = {
    .names = {"code"},
    .shape = KIND_SHAPE(code),
    .form = form_by_size,
    .items = code_items,
    .owns_fields = true,
    .print = print_code,
};

/* From 3.11 frame objects and generators end in a frame, whose size only its code tells. */
static bool form_around_frame(struct python *python, address_t code_address, struct field frame,
                              struct form *form)
{
    struct code code;
    if (!code_open(python, code_address, &code))
        return false;
    uint64_t slots = frame.offset + python->layout->frame.slots.offset;
    form->size = slots + (uint64_t)code.slot_count * WORD;
    return true;
}

static bool frame_form(struct python *python, struct object object, struct form *form)
{
    const struct layout *layout = python->layout;
    struct frame frame;
    if (frames_are_objects(layout))
        return form_by_size(python, object, form);
    return frame_open_object(python, object.address, &frame) &&
           form_around_frame(python, frame.code, layout->frame_object.own_frame, form);
}

static bool frame_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    struct frame frame;
    return frame_open_object(python, object.address, &frame) &&
           (frame.holder != object.address || frame_visit_references(python, &frame, visitor));
}

static bool print_place(struct printer *printer, const char *what, struct object object,
                        const struct frame *frame, int line)
{
    const struct layout *layout = printer->python->layout;
    return print_format(printer, "<%s at " ADDRESS ", file ", what, object.address) &&
           print_field(printer, frame->code, layout->code.file) &&
           print_format(printer, ", line %d, code ", line) &&
           print_name(printer, frame->code, layout->code.name) && print_text(printer, ">");
}

static bool print_frame(struct printer *printer, struct object object)
{
    struct frame frame;
    int line = 0;
    return frame_open_object(printer->python, object.address, &frame) &&
           frame_line(printer->python, &frame, &line) &&
           print_place(printer, "frame", object, &frame, line);
}

const struct kind frame_kind = {
    .names = {"frame"},
    .shape = KIND_SHAPE(frame_object),
    .form = frame_form,
    .items = frame_items,
    .owns_fields = true,
    .borrowed = {"f_gen"},
    .getters =
        (const struct kind_getter[]){
            {"f_back", "f_back"},
            {"f_code", "f_code"},
            {"f_trace", "f_trace"},
            {0},
        },
    .print = print_frame,
};

static bool print_traceback(struct printer *printer, struct object object)
{
    struct frame frame;
    int line = 0;
    address_t next = 0;
    return traceback_open(printer->python, object.address, &frame, &line, &next) &&
           print_place(printer, "traceback object", object, &frame, line);
}

const struct kind traceback_kind = {
    .names = {"traceback"},
    .shape = KIND_SHAPE(traceback),
    .owns_fields = true,
    .getters = (const struct kind_getter[]){{"tb_next", "tb_next"}, {"tb_frame", "tb_frame"}, {0}},
    .print = print_traceback,
};

static bool generator_form(struct python *python, struct object object, struct form *form)
{
    struct generator generator;
    return frames_are_objects(python->layout) ||
           (generator_open(python, object.address, &generator) &&
            form_around_frame(python, generator.code, python->layout->generator.frame, form));
}

static bool generator_items(struct python *python, struct object object,
                            struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct generator generator;
    if (frames_are_objects(layout))
        return true;
    if (!generator_open(python, object.address, &generator))
        return false;
    if (generator.frame.address)
        return frame_visit_references(python, &generator.frame, visitor);
    if (layout->generator.code.present)
        return true;

    /* A frame that has been cleared still holds its code. */
    struct child code = {.via = VIA_FIELD, .name = "f_code"};
    address_t frame = object.address + layout->generator.frame.offset;
    return frame_read_slot(python, frame + layout->frame.code.offset, &code) &&
           visitor->visit(visitor, &code);
}

static bool print_generator(struct printer *printer, struct object object)
{
    static const char *const states[] = {
        [GENERATOR_CREATED] = "not started",
        [GENERATOR_SUSPENDED] = "suspended",
        [GENERATOR_RUNNING] = "running",
        [GENERATOR_FINISHED] = "finished",
    };
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct generator generator;
    int line = NO_LINE;
    if (!generator_open(python, object.address, &generator))
        return false;
    bool has_line = generator.state == GENERATOR_SUSPENDED || generator.state == GENERATOR_RUNNING;
    if (has_line && !frame_line(python, &generator.frame, &line))
        return false;

    text_printf(printer->out, "<%s object ", object.type->c_name);
    if (layout->generator.qualname.present
            ? !print_name(printer, object.address, layout->generator.qualname)
            : !print_name(printer, generator.code, layout->code.name))
        return false;
    text_printf(printer->out, " at " ADDRESS ", %s", object.address, states[generator.state]);
    if (line != NO_LINE)
        text_printf(printer->out, " at line %d", line);
    return print_text(printer, ">");
}

/* The three kinds differ in the prefix of their fields. A generator never sets its origin. */
#define GENERATOR_KIND(name, prefix)                                                  \
    const struct kind name##_kind = {                                                 \
        .names = {#name},                                                             \
        .shape = KIND_SHAPE(name),                                                    \
        .form = generator_form,                                                       \
        .items = generator_items,                                                     \
        .owns_fields = true,                                                          \
        .borrowed = {prefix "_iframe", "gi_origin_or_finalizer"},                     \
        .getters = (const struct kind_getter[]){{"__name__", prefix "_name"},         \
                                                {"__qualname__", prefix "_qualname"}, \
                                                {prefix "_frame", prefix "_frame"},   \
                                                {prefix "_code", prefix "_code"},     \
                                                {0}},                                 \
        .print = print_generator,                                                     \
    }

GENERATOR_KIND(generator, "gi");
GENERATOR_KIND(coroutine, "cr");
GENERATOR_KIND(async_generator, "ag");
