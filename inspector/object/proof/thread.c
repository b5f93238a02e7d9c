/* Where PyThreadState has its fields: Include/cpython/pystate.h and internal/pycore_tstate.h. */
#include "object/proof/landmark.h"
#include "object/proof/steps.h"
#include "target/threads.h"

enum {
    MAX_SAMPLES = 4, /* a thread that is starting or gone shows less */
    MAX_LINKS = 1 << 16,
    GROWTH_ALLOWED = 16 * WORD,
};

static bool holds_interpreter(const struct site *site, address_t address)
{
    return peek_word(site->python, address) == site->python->interpreter;
}

/* Where the system's threads are not known: glibc and musl start one with a pointer to itself. */
static bool holds_ident(const struct site *site, address_t address)
{
    struct python *python = site->python;
    uint64_t ident = peek_word(python, address);
    return ident &&
           (target_find_pthread(python->target, ident) ||
            (ident != address && peek_word(python, ident) == ident && !is_ring(python, ident)));
}

/* The last link of the chain that the word at this address starts; 0 if it has none. */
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

/* The same, but 0 unless that is later in the state. */
static address_t inner_end(const struct site *site, address_t address, struct field previous)
{
    address_t last = chain_end(site->python, address, previous);
    uint64_t reach = site->python->layout->thread_state.shape.size + GROWTH_ALLOWED;
    return site->address <= address && address < last && last - site->address < reach ? last : 0;
}

/* Its links lie on the C stack, which is the first thing that a core loses when it is cut short. */
static bool holds_evaluations(const struct site *site, address_t address)
{
    struct python *python = site->python;
    struct field previous = python->layout->evaluation.previous;
    address_t last = chain_end(python, address, previous);
    return inner_end(site, address, previous) ||
           (last && !read_field(python, last, previous, &last) && read_was_unsaved(python));
}

/* In 3.11 and 3.12 the chain of evaluations looks just the same, so it takes the two. */
static bool holds_handlers(const struct site *site, address_t address)
{
    const struct layout *layout = site->python->layout;
    struct field evaluation = layout->thread_state.evaluation;
    address_t base = address - layout->thread_state.handlers.offset;
    struct field root = layout->thread_landmarks.root_handler;
    /* Before 3.11 the last handler lies just before the pointer, and not later in the state. */
    if (root.present && root.offset < layout->thread_state.handlers.offset)
        return chain_end(site->python, address, layout->handler.previous) == base + root.offset;
    return inner_end(site, address, layout->handler.previous) &&
           (!evaluation.present || holds_evaluations(site, base + evaluation.offset));
}

static bool holds_root_handler(const struct site *site, address_t address)
{
    struct python *python = site->python;
    uint32_t offset = python->layout->thread_state.handlers.offset;
    const struct mark *after = NULL;
    const struct mark *handlers = marks_around(&site->marks, offset, &after);
    return handlers->offset == offset && inner_end(site, site->address + offset + handlers->shift,
                                                   python->layout->handler.previous) == address;
}

/* One ring is like another, so it takes this pair. */
static bool holds_tasks(const struct site *site, address_t address)
{
    const struct layout *layout = site->python->layout;
    return is_ring(site->python, address) &&
           is_ring(site->python, address - layout->whole_thread_state.tasks.offset +
                                     layout->whole_thread_landmarks.free_queue.offset);
}

static bool holds_ring(const struct site *site, address_t address)
{
    return is_ring(site->python, address);
}

static bool locate_in_base(struct python *python, address_t first)
{
    const struct layout *layout = python->layout;
    CLEANUP(site_free) struct site site = {python, 0, stated_thread_state_size(python), {0}};
    const struct landmark landmarks[] = {
        {.field = layout->thread_state.interpreter, .holds = holds_interpreter},
        {.field = layout->thread_state.handlers, .holds = holds_handlers},
        {.field = layout->thread_landmarks.root_handler, .holds = holds_root_handler},
        {.field = layout->thread_state.ident, .holds = holds_ident},
    };
    if (!mark_stated_offsets(python, &layout->thread_state.shape, &site.marks))
        return false;
    for (unsigned count = 0; first && count < MAX_SAMPLES; count++) {
        site.address = first;
        if (!site_find(&site, landmarks, COUNT_OF(landmarks)))
            return false;
        first = peek_field(python, first, layout->thread_state.next);
        if (peek_field(python, first, layout->thread_state.interpreter) != python->interpreter)
            break;
    }
    return site_relocate(&site, &layout->thread_state.shape);
}

/* Its own members start where the PyThreadState ends. */
static bool locate_in_whole(struct python *python, address_t first)
{
    const struct layout *layout = python->layout;
    CLEANUP(site_free) struct site site = {.python = python, .address = first};
    uint32_t base_size = layout->whole_thread_landmarks.base.size;
    struct mark base = {.size = 1};
    struct mark end = {.offset = base_size,
                       .shift = (int32_t)(stated_thread_state_size(python) - base_size)};
    const struct landmark landmarks[] = {
        {.field = layout->whole_thread_state.tasks, .holds = holds_tasks},
        {.field = layout->whole_thread_landmarks.free_queue, .holds = holds_ring},
        {.field = layout->whole_thread_landmarks.bucket_link, .holds = holds_ring},
    };
    return !base_size || (marks_add(&site.marks, base) && marks_add(&site.marks, end) &&
                          site_find(&site, landmarks, COUNT_OF(landmarks)) &&
                          site_relocate(&site, &layout->whole_thread_state.shape));
}

bool locate_in_threads(struct python *python)
{
    address_t first =
        peek_field(python, python->interpreter, python->layout->interpreter_state.first_thread);
    return locate_in_base(python, first) && locate_in_whole(python, first);
}
