#include "runtime/stack.h"

#include "object/chain.h"
#include "object/frames/frame_facts.h"

enum {
    FRAMES_PER_PROGRESS = 1 << 14
};

struct walk {
    struct python *python;
    address_t state;
    struct stack *stack;
    struct chain chain;
    size_t call_start; /* the first frame of the present call of the evaluation loop */
};

static void end_call(struct walk *walk, address_t c_stack)
{
    frame_list *frames = &walk->stack->frames;
    if (walk->call_start < frames->count)
        frames->items[frames->count - 1].is_entry = true;
    while (walk->call_start < frames->count)
        frames->items[walk->call_start++].c_stack = c_stack;
}

/* A cycle is detected only after some of its frames have been listed again. */
static void drop_repeats(frame_list *frames)
{
    const struct frame *items = frames->items;
    size_t period = 1;
    while (period < frames->count &&
           items[frames->count - 1 - period].address != items[frames->count - 1].address)
        period++;
    while (period < frames->count &&
           items[frames->count - 1 - period].address == items[frames->count - 1].address)
        frames->count--;
}

static bool take_frame(struct walk *walk, address_t address, struct frame *frame)
{
    struct stack *stack = walk->stack;
    if (!chain_step(&walk->chain, address, "frames")) {
        drop_repeats(&stack->frames);
        drop_repeats(&stack->hidden);
        return false;
    }
    if (walk->chain.count % FRAMES_PER_PROGRESS == 0 &&
        !progress_report(target_progress(walk->python->target), "reading frames", walk->chain.count,
                         0))
        return false;
    if (!frame_open(walk->python, address, frame))
        return false;
    frame_list *list = frame->is_hidden ? &stack->hidden : &stack->frames;
    return !frame->code || vector_push(list, *frame);
}

static bool fail_unlinked(address_t address)
{
    return fail_at(ERROR_CORRUPT, address,
                   "the frame at " ADDRESS " does not lead to its caller; its thread may have "
                   "been stopped while it was entering or leaving it",
                   address);
}

/* From 3.13 every run of frames ends in the marker that lies on the C stack. */
static bool walk_frames(struct walk *walk, address_t address)
{
    struct frame frame = {0};
    for (; address; address = frame.previous) {
        if (!take_frame(walk, address, &frame))
            return false;
        if (!frame.code)
            end_call(walk, address);
    }
    return !frame.code || frames_are_objects(walk->python->layout) || fail_unlinked(frame.address);
}

/* Notes whether the innermost frame of a call has returned; a destructor's frames may be above. A
 * frame that still runs has no saved stack top or, under a tracer, has an object. */
static bool note_leaving(struct python *python, struct frame *frame)
{
    uint64_t top = 0;
    if (!clears_linked_frames(python->version) || frame->holder || frame->object)
        return true;
    if (!read_field(python, frame->address, python->layout->frame.slots_in_use, &top))
        return false;
    frame->is_leaving = (int64_t)top >= 0;
    return true;
}

/* Reads the frames of one call of the evaluation loop, which must lead to the previous call's. */
static bool walk_call(struct walk *walk, address_t address, address_t callers)
{
    struct frame frame = {.address = address};
    if (address == callers)
        return true;
    for (; address && address != callers; address = frame.previous) {
        if (!take_frame(walk, address, &frame))
            return false;
        if (frame.is_entry || !frame.code)
            return frame.previous == callers || fail_unlinked(address);
    }
    return fail_unlinked(frame.address);
}

/* In 3.11 and 3.12 each call keeps its innermost frame on the C stack. A call links that place
 * before filling it, so frames that do not lead to a caller are stale, and are dropped. */
static bool walk_calls(struct walk *walk, address_t call)
{
    struct python *python = walk->python;
    const struct layout *layout = python->layout;
    struct stack *stack = walk->stack;
    struct chain calls = {0};
    while (call) {
        struct view view;
        address_t callers = 0;
        size_t hidden_count = stack->hidden.count;
        if (!chain_step(&calls, call, "calls of the evaluation loop") ||
            !read_view(python, call, layout->evaluation.shape, &view))
            return false;
        address_t outer = view_get(view, layout->evaluation.previous);
        /* The outermost call is part of the thread state. */
        if (!outer && call - walk->state >= layout->thread_state.shape.size)
            return fail_unlinked(call);
        if (outer && !read_field(python, outer, layout->evaluation.frame, &callers))
            return false;
        if (!walk_call(walk, view_get(view, layout->evaluation.frame), callers) ||
            (walk->call_start < stack->frames.count &&
             !note_leaving(python, &stack->frames.items[walk->call_start]))) {
            if (!survive_damage(python, &stack->damage))
                return false;
            stack->frames.count = min_u64(stack->frames.count, walk->call_start);
            stack->hidden.count = min_u64(stack->hidden.count, hidden_count);
            walk->call_start = stack->frames.count;
            walk->chain = (struct chain){0};
        }
        end_call(walk, call);
        call = outer;
    }
    return true;
}

bool stack_read(struct python *python, const struct thread *thread, struct stack *stack)
{
    const struct layout *layout = python->layout;
    struct walk walk = {.python = python, .state = thread->state, .stack = stack};
    bool is_direct = layout->thread_state.frame.present;
    struct field start = is_direct ? layout->thread_state.frame : layout->thread_state.evaluation;
    address_t first = 0;
    bool walked = read_field(python, thread->state, start, &first) &&
                  (is_direct ? walk_frames(&walk, first) : walk_calls(&walk, first));
    /* A running frame may have changed its value stack since it saved its stack pointer. */
    if (thread->is_attached && stack->frames.count)
        stack->frames.items[0].stack_count = 0;
    return walked || survive_damage(python, &stack->damage);
}

void stack_free(struct stack *stack)
{
    vector_free(&stack->frames);
    vector_free(&stack->hidden);
    stack->damage = NULL;
}
