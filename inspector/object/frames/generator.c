#include "object/frames/generator.h"

#include "object/frames/frame_facts.h"

struct generator_attributes generator_attributes(struct object object)
{
    if (object.type->kind_id == KIND_COROUTINE)
        return (struct generator_attributes){"cr_frame", "cr_code", "cr_await"};
    if (object.type->kind_id == KIND_ASYNC_GENERATOR)
        return (struct generator_attributes){"ag_frame", "ag_code", "ag_await"};
    return (struct generator_attributes){"gi_frame", "gi_code", "gi_yieldfrom"};
}

static enum generator_state state_of(const struct python *python, int64_t number)
{
    struct frame_states states = frame_states_of(python->version);
    if (number == states.created)
        return GENERATOR_CREATED;
    if (number == states.running)
        return GENERATOR_RUNNING;
    return number < states.running ? GENERATOR_SUSPENDED : GENERATOR_FINISHED;
}

static bool open_with_frame_object(struct python *python, struct view view,
                                   struct generator *generator)
{
    const struct layout *layout = python->layout;
    address_t frame = view_get(view, layout->generator.frame);
    uint64_t number = 0;
    if (!frame)
        return true;
    if (!frame_open(python, frame, &generator->frame) ||
        !read_field(python, frame, layout->frame.state, &number))
        return false;
    if (layout->frame.state.present)
        generator->state = state_of(python, (int64_t)number);
    else if (view_get(view, layout->generator.is_running))
        generator->state = GENERATOR_RUNNING;
    else
        generator->state = generator->frame.offset < 0 ? GENERATOR_CREATED : GENERATOR_SUSPENDED;
    return true;
}

bool generator_open(struct python *python, address_t address, struct generator *generator)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, address, layout->generator.shape, &view))
        return false;
    *generator = (struct generator){.state = GENERATOR_FINISHED,
                                    .code = view_get(view, layout->generator.code)};
    if (frames_are_objects(layout))
        return open_with_frame_object(python, view, generator);

    address_t frame = address + layout->generator.frame.offset;
    int64_t number = view_signed(view, layout->generator.state);
    struct child code = {.object = generator->code};
    if (!code.object && !frame_read_slot(python, frame + layout->frame.code.offset, &code))
        return false;
    generator->code = code.object;
    generator->state = state_of(python, number);
    if (number == frame_states_of(python->version).cleared)
        return true;
    if (!frame_open(python, frame, &generator->frame))
        return false;
    /* A running frame may have changed its value stack since it saved its stack pointer. */
    if (generator->state == GENERATOR_RUNNING && layout->frame.stack_end.present)
        generator->frame.stack_count = 0;
    return true;
}

static bool is_delegating(struct python *python, const struct frame *frame, bool *delegates)
{
    const struct layout *layout = python->layout;
    if (python->version >= DELEGATING_STATE_SINCE) {
        uint64_t number = 0;
        if (!read_field(python, frame->holder, layout->generator.state, &number))
            return false;
        *delegates = (int64_t)number > frame_states_of(python->version).created + 1;
        return true;
    }

    struct code code;
    address_t start = 0;
    uint64_t size = 0;
    if (!code_open(python, frame->code, &code) || !code_bytecode(python, &code, 0, &start, &size))
        return false;
    const uint8_t *next = read_bytes(python, start + frame->offset + CODE_UNIT, CODE_UNIT);
    if (next)
        *delegates = frames_are_objects(layout) ? next[0] == OPCODE_YIELD_FROM
                                                : next[1] >= RESUME_AFTER_YIELD_FROM;
    return next != NULL;
}

bool generator_delegate(struct python *python, const struct generator *generator,
                        struct child *delegate)
{
    const struct frame *frame = &generator->frame;
    bool delegates = false;
    *delegate = (struct child){0};
    if (generator->state != GENERATOR_SUSPENDED || python->features.python2)
        return true;
    if (!is_delegating(python, frame, &delegates))
        return false;
    /* From 3.15 an index or a null lies above the delegate on the value stack. */
    for (uint32_t i = frame->stack_count; delegates && i-- && !delegate->object;) {
        address_t location = frame_slot(python->layout, frame, frame->variable_count + i);
        if (!frame_read_slot(python, location, delegate))
            return false;
    }
    return true;
}
