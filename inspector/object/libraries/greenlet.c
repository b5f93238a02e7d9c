/*
 * greenlet ships without DWARF. Every release keeps the same four words about the C stack, and the
 * top frame at a fixed distance after them, so only the place of those words has to be found. The
 * words must agree with each other before they are used.
 */
#include "object/libraries/greenlet.h"

#include "object/frames/frame_facts.h"
#include "object/text/printer.h"

/* PyGreenlet in greenlet.h before 2.0; from then on, StackState in TGreenlet.hpp. */
enum {
    STACK_START = 0 * WORD, /* 0 unless the greenlet is active */
    STACK_STOP = 1 * WORD,  /* 0 until it starts; -1 in a main greenlet */
    STACK_COPY = 2 * WORD,
    STACK_SAVED = 3 * WORD,
    STACK_WORDS_END = 5 * WORD,
    INLINE_TOP_FRAME = 7 * WORD, /* before 2.0: after `parent` and `run_info` */
};

/* From 2.0 the object points to a C++ Greenlet. That has its vtable, from 3.1 the object's address,
 * the exception state, the arguments of a switch, the stack's words, the context, the top frame. */
enum {
    IMPLEMENTATION = 2 * WORD, /* after the PyObject: the weak references and the dict come first */
    SWITCH_ARGUMENTS_SIZE = 2 * WORD,
    OLD_EXCEPTION_STATE_SIZE = 3 * WORD, /* before Python 3.7, which has no context either */
    /* From the top frame: `_prev_frame` in 3.0.0 to 3.0.2 on Python 3.12; in 3.0.3, `_self`. */
    CUT_LINK = 8 * WORD,
};

#define CUTS_LINK_IN PYTHON_VERSION(3, 12)

static bool locate(struct python *python, struct object object, address_t *stack,
                   struct greenlet *greenlet)
{
    const struct layout *layout = python->layout;
    uint64_t header = layout->object.shape.size;
    if (object.type->weaklistoffset != (int64_t)header) {
        *stack = object.address + header;
        greenlet->top_location = *stack + INLINE_TOP_FRAME;
        return true;
    }

    address_t fields = 0;
    address_t self = 0;
    if (!read_word(python, object.address + header + IMPLEMENTATION, &fields) ||
        (fields && !read_word(python, fields + WORD, &self)))
        return false;
    if (!fields)
        return true;
    uint64_t handler = layout->handler.shape.size;
    *stack = fields + (self == object.address ? 2 * WORD : WORD) +
             (handler ? WORD + handler : OLD_EXCEPTION_STATE_SIZE) + SWITCH_ARGUMENTS_SIZE;
    greenlet->top_location = *stack + STACK_WORDS_END + (handler ? WORD : 0);
    if (self == object.address || python->version >> 16 != CUTS_LINK_IN >> 16)
        return true;
    if (!read_word(python, greenlet->top_location + CUT_LINK, &greenlet->top_caller))
        return false;
    if (greenlet->top_caller == object.address)
        greenlet->top_caller = 0;
    return true;
}

static enum greenlet_state state_of(struct python *python, const struct greenlet *greenlet)
{
    struct object frame;
    address_t start = greenlet->stack_start;
    address_t stop = greenlet->stack_stop;
    if (!start)
        return stop ? GREENLET_DEAD : GREENLET_CREATED;
    if (start > stop || greenlet->stack_saved > stop - start ||
        (greenlet->stack_saved && !greenlet->stack_copy))
        return GREENLET_UNKNOWN;
    if (!greenlet->top_frame)
        return greenlet->stack_saved ? GREENLET_SUSPENDED : GREENLET_RUNNING;
    return object_open_as(python, greenlet->top_frame, KIND_FRAME, &frame) ? GREENLET_SUSPENDED
                                                                           : GREENLET_UNKNOWN;
}

bool greenlet_open(struct python *python, struct object object, struct greenlet *greenlet)
{
    address_t stack = 0;
    *greenlet = (struct greenlet){.state = GREENLET_CREATED};
    if (!locate(python, object, &stack, greenlet))
        return false;
    if (!stack)
        return true;
    const uint8_t *words = read_bytes(python, stack, STACK_WORDS_END);
    if (!words || !read_word(python, greenlet->top_location, &greenlet->top_frame))
        return false;
    greenlet->stack_stop = load_word(words + STACK_STOP);
    greenlet->is_main = greenlet->stack_stop == UINT64_MAX;
    greenlet->stack_start = load_word(words + STACK_START);
    greenlet->stack_copy = load_word(words + STACK_COPY);
    greenlet->stack_saved = load_word(words + STACK_SAVED);
    greenlet->state = state_of(python, greenlet);
    if (greenlet->state != GREENLET_SUSPENDED)
        greenlet->top_frame = 0;
    return true;
}

/* From 3.12 the evaluation loop links a marker on the C stack among the frames. */
static bool step_over_saved_marker(struct python *python, const struct greenlet *greenlet,
                                   address_t *link)
{
    uint64_t offset = *link - greenlet->stack_start;
    return offset >= greenlet->stack_saved ||
           read_field(python, greenlet->stack_copy + offset, python->layout->frame.previous, link);
}

bool greenlet_next_frame(struct python *python, const struct greenlet *greenlet,
                         struct greenlet_walk *walk)
{
    struct frame *frame = &walk->frame;
    if (!walk->chain.count)
        return !greenlet->top_frame || (frame_open_object(python, greenlet->top_frame, frame) &&
                                        chain_step(&walk->chain, frame->address, "frames"));
    if (walk->chain.count == 1 && !frame->previous)
        frame->previous = greenlet->top_caller;
    do {
        address_t link = frame->previous;
        if (!step_over_saved_marker(python, greenlet, &link))
            return false;
        *frame = (struct frame){0};
        if (link && !(chain_step(&walk->chain, link, "frames") && frame_open(python, link, frame)))
            return false;
    } while (frame->is_hidden);
    return true;
}

struct leveller {
    struct child_visitor *visitor;
    uint32_t level;
};

static bool visit_at_level(struct child_visitor *visitor, const struct child *child)
{
    const struct leveller *leveller = visitor->context;
    struct child levelled = *child;
    levelled.level = leveller->level;
    return leveller->visitor->visit(leveller->visitor, &levelled);
}

/* Before 3.11 the C stack holds each frame's object, unless a generator does. */
static bool visit_frame_object(struct python *python, const struct greenlet *greenlet,
                               const struct frame *frame, struct child_visitor *visitor)
{
    uint64_t flags = 0;
    struct child child = {.via = VIA_FIELD, .name = "frame", .object = frame->address};
    if (frame->address == greenlet->top_frame) {
        child.via = VIA_ATTRIBUTE;
        child.name = "gr_frame";
        child.location = greenlet->top_location;
    }
    if (!read_field(python, frame->code, python->layout->code.flags, &flags))
        return false;
    child.is_borrowed = flags & CODE_FLAGS_RESUMABLE;
    return visitor->visit(visitor, &child);
}

/* A suspended greenlet owns the references that its thread owns while the greenlet runs. */
static bool greenlet_items(struct python *python, struct object object,
                           struct child_visitor *visitor)
{
    struct greenlet greenlet;
    struct greenlet_walk walk = {0};
    struct leveller leveller = {visitor, 0};
    struct child_visitor levelled = {.visit = visit_at_level, .context = &leveller};
    if (!greenlet_open(python, object, &greenlet))
        return false;
    for (; greenlet_next_frame(python, &greenlet, &walk); leveller.level++) {
        if (!walk.frame.address)
            return true;
        if (frames_are_objects(python->layout)
                ? !visit_frame_object(python, &greenlet, &walk.frame, visitor)
                : !walk.frame.holder && !frame_visit_references(python, &walk.frame, &levelled))
            return false;
    }
    return false;
}

static bool print_greenlet(struct printer *printer, struct object object)
{
    static const char *const states[] = {
        [GREENLET_UNKNOWN] = "",          [GREENLET_CREATED] = ", not started",
        [GREENLET_RUNNING] = ", running", [GREENLET_SUSPENDED] = ", suspended",
        [GREENLET_DEAD] = ", finished",
    };
    struct python *python = printer->python;
    struct greenlet greenlet;
    struct greenlet_walk walk = {0};
    int line = NO_LINE;
    if (!greenlet_open(python, object, &greenlet) ||
        !greenlet_next_frame(python, &greenlet, &walk) ||
        (walk.frame.code && !frame_line(python, &walk.frame, &line)))
        return false;
    return print_format(printer, "<%s at " ADDRESS "%s", type_name(python, object.type),
                        object.address, states[greenlet.state]) &&
           (line == NO_LINE || (print_text(printer, " in ") &&
                                print_name(printer, walk.frame.code, python->layout->code.name) &&
                                print_format(printer, " at line %d", line))) &&
           print_text(printer, ">");
}

const struct kind greenlet_kind = {
    .names = {"greenlet.greenlet"},
    .shape = KIND_SHAPE(object),
    .is_partial = true,
    .items = greenlet_items,
    .print = print_greenlet,
    .prints_subclasses = true,
};
