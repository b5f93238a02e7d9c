/* Locates the fields of PyThreadState (Include/cpython/pystate.h, internal/pycore_tstate.h). */
#include "object/proof/landmark.h"
#include "object/proof/steps.h"
#include "target/regions.h"
#include "target/threads.h"

enum {
    MAX_SAMPLES = 4, /* a thread that is starting or ending has fewer landmarks */
    MAX_LINKS = 1 << 16,
    GROWTH_ALLOWED = 16 * WORD,
};

static bool holds_interpreter(const struct probe *probe, address_t address)
{
    return peek_word(probe->python, address) == probe->python->interpreter;
}

/* Without the system's threads, the test is that a pthread of glibc or musl points to itself. */
static bool holds_ident(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    uint64_t ident = peek_word(python, address);
    return ident && (target_find_pthread(python->target, ident) ||
                     (ident != address && peek_word(python, ident) == ident &&
                      !is_circular_list(python, ident)));
}

/* Returns the last link of the chain that starts at this word, or 0 if it has none. */
static address_t chain_end(struct python *python, address_t address, struct field previous)
{
    address_t last = 0;
    address_t link = peek_word(python, address);
    for (unsigned count = 0; link && count < MAX_LINKS; count++) {
        last = link;
        link = peek_field(python, last, previous);
    }
    return link ? 0 : last;
}

/* Returns the last link of the chain if it lies later in the same thread state, or else 0. */
static address_t inner_end(const struct probe *probe, address_t address, struct field previous)
{
    address_t last = chain_end(probe->python, address, previous);
    uint64_t reach = probe->python->layout->thread_state.shape.size + GROWTH_ALLOWED;
    return probe->address <= address && address < last && last - probe->address < reach ? last : 0;
}

static bool is_on_c_stack(const struct target *target, address_t address)
{
    const struct region *region = target_region_at(target, address);
    for (size_t i = 0; region && i < target_thread_count(target); i++) {
        if (target_region_at(target, target_thread(target, i)->sp) == region)
            return true;
    }
    return false;
}

/* The chain of evaluations lies on the C stack, which a truncated core loses first, and which
 * greenlet overwrites while it switches. */
static bool holds_evaluations(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    struct field previous = python->layout->evaluation.previous;
    address_t last = chain_end(python, address, previous);
    return inner_end(probe, address, previous) ||
           is_on_c_stack(python->target, peek_word(python, address)) ||
           (last && !read_field(python, last, previous, &last) && read_was_unsaved(python));
}

/* In 3.11 and 3.12 the chains of handlers and of evaluations look alike, so match both. */
static bool holds_handlers(const struct probe *probe, address_t address)
{
    const struct layout *layout = probe->python->layout;
    struct field evaluation = layout->thread_state.evaluation;
    address_t base = address - layout->thread_state.handlers.offset;
    struct field root = layout->thread_landmarks.root_handler;
    /* Before 3.11 the last handler lies just before the pointer, and not later in the state. */
    if (root.present && root.offset < layout->thread_state.handlers.offset)
        return chain_end(probe->python, address, layout->handler.previous) == base + root.offset;
    return inner_end(probe, address, layout->handler.previous) &&
           (!evaluation.present || holds_evaluations(probe, base + evaluation.offset));
}

static bool holds_root_handler(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    uint32_t offset = python->layout->thread_state.handlers.offset;
    const struct mark *after = NULL;
    const struct mark *handlers = marks_around(&probe->marks, offset, &after);
    return handlers->offset == offset && inner_end(probe, probe->address + offset + handlers->shift,
                                                   python->layout->handler.previous) == address;
}

/* Circular lists look alike, so match two of them. */
static bool holds_tasks(const struct probe *probe, address_t address)
{
    const struct layout *layout = probe->python->layout;
    return is_circular_list(probe->python, address) &&
           is_circular_list(probe->python, address - layout->whole_thread_state.tasks.offset +
                                               layout->whole_thread_landmarks.free_queue.offset);
}

static bool holds_circular_list(const struct probe *probe, address_t address)
{
    return is_circular_list(probe->python, address);
}

static bool locate_in_base(struct python *python, address_t first)
{
    const struct layout *layout = python->layout;
    CLEANUP(probe_free) struct probe probe = {python, 0, stated_thread_state_size(python), {0}};
    const struct landmark landmarks[] = {
        {.field = layout->thread_state.interpreter, .holds = holds_interpreter},
        {.field = layout->thread_state.handlers, .holds = holds_handlers},
        {.field = layout->thread_landmarks.root_handler, .holds = holds_root_handler},
        {.field = layout->thread_state.ident, .holds = holds_ident},
    };
    if (!mark_debug_offsets(python, &layout->thread_state.shape, &probe.marks))
        return false;
    for (unsigned count = 0; first && count < MAX_SAMPLES; count++) {
        probe.address = first;
        if (!probe_find(&probe, landmarks, COUNT_OF(landmarks)))
            return false;
        first = peek_field(python, first, layout->thread_state.next);
        if (peek_field(python, first, layout->thread_state.interpreter) != python->interpreter)
            break;
    }
    return probe_relocate(&probe, &layout->thread_state.shape);
}

/* Locates the members of _PyThreadStateImpl, which start where the PyThreadState ends. */
static bool locate_in_outer_struct(struct python *python, address_t first)
{
    const struct layout *layout = python->layout;
    CLEANUP(probe_free) struct probe probe = {.python = python, .address = first};
    uint32_t base_size = layout->whole_thread_landmarks.base.size;
    struct mark base = {.size = 1};
    struct mark end = {.offset = base_size,
                       .shift = (int32_t)(stated_thread_state_size(python) - base_size)};
    const struct landmark landmarks[] = {
        {.field = layout->whole_thread_state.tasks, .holds = holds_tasks},
        {.field = layout->whole_thread_landmarks.free_queue, .holds = holds_circular_list},
        {.field = layout->whole_thread_landmarks.bucket_link, .holds = holds_circular_list},
    };
    return !base_size || (marks_add(&probe.marks, base) && marks_add(&probe.marks, end) &&
                          probe_find(&probe, landmarks, COUNT_OF(landmarks)) &&
                          probe_relocate(&probe, &layout->whole_thread_state.shape));
}

bool locate_in_threads(struct python *python)
{
    address_t first =
        peek_field(python, python->interpreter, python->layout->interpreter_state.first_thread);
    return locate_in_base(python, first) && locate_in_outer_struct(python, first);
}
