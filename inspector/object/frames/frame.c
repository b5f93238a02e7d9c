#include "object/frames/frame.h"

#include "object/frames/frame_facts.h"

enum {
    MAX_HIDDEN_FRAMES = 1 << 10 /* in a row */
};

static bool fail_no_frame(address_t address, const char *reason)
{
    return fail_at(ERROR_CORRUPT, address, "no frame at " ADDRESS ": %s", address, reason);
}

/* Returns the number of slots in use; negative where a running frame keeps it in a register. */
static int64_t slots_in_use(const struct layout *layout, const struct frame *frame,
                            struct view view)
{
    if (layout->frame.slots_in_use.present)
        return view_signed(view, layout->frame.slots_in_use);
    if (layout->frame.stack_depth.present) {
        int64_t depth = view_signed(view, layout->frame.stack_depth);
        return depth < 0 ? -1 : frame->variable_count + depth;
    }
    address_t end = view_get(view, layout->frame.stack_end);
    return end ? (int64_t)(end - frame_slot(layout, frame, 0)) / WORD : -1;
}

static void count_slots(const struct layout *layout, const struct code *code, struct view view,
                        struct frame *frame)
{
    frame->variable_count = code->variable_count;
    int64_t used = slots_in_use(layout, frame, view);
    if (used < 0 || used > code->slot_count)
        return;
    frame->variable_count = (uint32_t)min_u64(used, code->variable_count);
    frame->stack_count = (uint32_t)used - frame->variable_count;
}

static bool find_offset(struct python *python, const struct code *code, struct view view,
                        struct frame *frame)
{
    const struct layout *layout = python->layout;
    address_t start = 0;
    uint64_t size = 0;
    if (!code_bytecode(python, code, view_get(view, layout->frame.code_copy), &start, &size))
        return false;
    uint64_t instruction = view_get(view, layout->frame.instruction);
    if (!frames_are_objects(layout))
        frame->offset = (int64_t)(instruction - start);
    else
        frame->offset = (int64_t)instruction * (layout->frame.stack_depth.present ? CODE_UNIT : 1);
    return (frame->offset >= -CODE_UNIT && frame->offset <= (int64_t)size) ||
           fail_no_frame(frame->address, "its instruction lies outside its code");
}

static address_t holder_of(const struct layout *layout, address_t address, uint64_t owner)
{
    if (frames_are_objects(layout))
        return address;
    if (owner == OWNER_GENERATOR)
        return address - layout->generator.frame.offset;
    return owner == OWNER_FRAME_OBJECT ? address - layout->frame_object.own_frame.offset : 0;
}

bool frame_open(struct python *python, address_t address, struct frame *frame)
{
    const struct layout *layout = python->layout;
    struct object object;
    struct view view;
    /* The first slot is declared, but need not exist. */
    if ((frames_are_objects(layout) && !object_open_as(python, address, KIND_FRAME, &object)) ||
        !read_view(python, address, (struct shape){.size = layout->frame.slots.offset}, &view))
        return false;
    uint64_t owner = view_get(view, layout->frame.owner);
    if (owner > OWNER_LAST || address % WORD)
        return fail_no_frame(address, "nothing owns it");
    *frame = (struct frame){
        .address = address,
        .holder = holder_of(layout, address, owner),
        .previous = view_get(view, layout->frame.previous),
        .is_hidden = owner >= OWNER_C_STACK,
        .is_entry = frames_are_objects(layout) || view_get(view, layout->frame.is_entry),
    };
    if (frame->is_hidden)
        return true;

    struct code code;
    frame->code = view_get(view, layout->frame.code) & ~(uint64_t)STACK_TAG_MASK;
    if (!code_open(python, frame->code, &code) || !find_offset(python, &code, view, frame))
        return false;
    count_slots(layout, &code, view, frame);
    frame->globals = view_get(view, layout->frame.globals);
    frame->object = frame->holder && owner != OWNER_GENERATOR
                        ? frame->holder
                        : view_get(view, layout->frame.object);
    if (!(view_get(code.view, layout->code.flags) & CODE_FLAG_OPTIMIZED))
        frame->namespace = view_get(view, layout->frame.namespace);
    frame->is_hidden =
        !frame->holder &&
        frame->offset < CODE_UNIT * view_signed(code.view, layout->code.first_traceable);
    return true;
}

bool frame_open_object(struct python *python, address_t object, struct frame *frame)
{
    address_t address = object;
    struct field pointer = python->layout->frame_object.frame;
    return (!pointer.present || read_field(python, object, pointer, &address)) &&
           frame_open(python, address, frame);
}

bool frame_open_caller(struct python *python, const struct frame *frame, struct frame *caller)
{
    address_t back = 0;
    address_t previous = frame->previous;
    if (frame->object &&
        !read_field(python, frame->object, python->layout->frame_object.back, &back))
        return false;
    if (back)
        return frame_open_object(python, back, caller);
    for (unsigned count = 0; previous; previous = caller->previous) {
        if (count++ == MAX_HIDDEN_FRAMES)
            return fail_no_frame(previous, "its callers run in a circle");
        if (!frame_open(python, previous, caller))
            return false;
        if (!caller->is_hidden)
            return true;
    }
    *caller = (struct frame){0};
    return true;
}

bool frame_line(struct python *python, const struct frame *frame, int *line)
{
    struct code code;
    return code_open(python, frame->code, &code) && code_line(python, &code, frame->offset, line);
}

bool frame_read_slot(struct python *python, address_t location, struct child *child)
{
    uint64_t word = 0;
    if (!read_word(python, location, &word))
        return false;
    child->location = location;
    child->object = word & STACK_TAG_NO_OBJECT ? 0 : word & ~(uint64_t)STACK_TAG_MASK;
    child->is_borrowed |= word & STACK_TAG_UNCOUNTED;
    return true;
}

static bool visit_slot(struct python *python, address_t location, struct child child,
                       struct child_visitor *visitor)
{
    return frame_read_slot(python, location, &child) &&
           (!child.object || visitor->visit(visitor, &child));
}

static bool visit_fields(struct python *python, const struct frame *frame,
                         struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    const struct {
        const char *name;
        struct field field;
        bool is_borrowed;
    } fields[] = {
        {"f_func", layout->frame.function, false},    {"f_code", layout->frame.code, false},
        {"f_locals", layout->frame.namespace, false}, {"frame_obj", layout->frame.object, false},
        {"f_globals", layout->frame.globals, true},   {"f_builtins", layout->frame.builtins, true},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct child child = {
            .via = VIA_FIELD, .name = fields[i].name, .is_borrowed = fields[i].is_borrowed};
        if (!visit_slot(python, frame->address + fields[i].field.offset, child, visitor))
            return false;
    }
    return true;
}

bool frame_visit_references(struct python *python, const struct frame *frame,
                            struct child_visitor *visitor)
{
    struct code code;
    if (!frame->code)
        return true;
    if (!code_open(python, frame->code, &code))
        return false;
    for (uint32_t i = 0; i < frame->variable_count + frame->stack_count; i++) {
        struct child child = {.via = VIA_FIELD, .name = "value stack", .index = i};
        struct code_variable variable;
        if (i < frame->variable_count) {
            if (!code_variable(python, &code, i, &variable))
                return false;
            child = (struct child){.via = VIA_LOCAL, .key = variable.name, .index = i};
        }
        if (!visit_slot(python, frame_slot(python->layout, frame, i), child, visitor))
            return false;
    }
    return frames_are_objects(python->layout) || visit_fields(python, frame, visitor);
}

bool traceback_open(struct python *python, address_t traceback, struct frame *frame, int *line,
                    address_t *next)
{
    const struct layout *layout = python->layout;
    struct object object;
    struct view view;
    if (!object_open_as(python, traceback, KIND_TRACEBACK, &object) ||
        !read_view(python, traceback, layout->traceback.shape, &view) ||
        !object_open_as(python, view_get(view, layout->traceback.frame), KIND_FRAME, &object) ||
        !frame_open_object(python, object.address, frame))
        return false;
    *next = view_get(view, layout->traceback.next);
    *line = (int)view_signed(view, layout->traceback.line);
    if (*line >= 0)
        return true;
    /* Recent releases compute the line only on demand. */
    struct frame then = *frame;
    then.offset = view_signed(view, layout->traceback.instruction);
    return frame_line(python, &then, line);
}
