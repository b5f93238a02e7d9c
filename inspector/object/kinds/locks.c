/* Describes the locks of the _thread module. */
#include "object/library_facts.h"
#include "object/text/printer.h"

static bool read_lock_state(struct python *python, struct object object, bool *is_held)
{
    const struct layout *layout = python->layout;
    uint64_t state = 0;
    if (layout->lock.state.present) {
        bool was_read = read_field(python, object.address, layout->lock.state, &state);
        *is_held = state & LOCK_HELD;
        return was_read;
    }
    /* Python 2 has only a POSIX semaphore, which starts with its count in glibc and in musl. */
    address_t semaphore = 0;
    bool was_read = read_field(python, object.address, layout->lock.semaphore, &semaphore) &&
                    read_field(python, semaphore,
                               (struct field){.size = sizeof(int32_t), .is_signed = true}, &state);
    *is_held = (int64_t)state <= 0;
    return was_read;
}

static bool print_lock(struct printer *printer, struct object object)
{
    bool is_held = false;
    return read_lock_state(printer->python, object, &is_held) &&
           print_format(printer, "<%s %s object at " ADDRESS ">", is_held ? "locked" : "unlocked",
                        object.type->c_name, object.address);
}

const struct kind lock_kind = {
    .names = {"_thread.lock", "thread.lock"},
    .shape = KIND_SHAPE(lock),
    .print = print_lock,
};

static bool print_recursive_lock(struct printer *printer, struct object object)
{
    const struct layout *layout = printer->python->layout;
    struct view view;
    if (!read_view(printer->python, object.address, layout->recursive_lock.shape, &view))
        return false;
    uint64_t owner = view_get(view, layout->recursive_lock.owner);
    uint64_t count = layout->recursive_lock.count.present
                         ? view_get(view, layout->recursive_lock.count)
                         : view_get(view, layout->recursive_lock.reentries) + (owner != 0);
    return print_format(
        printer, "<%s %s object owner=%" PRIu64 " count=%" PRIu64 " at " ADDRESS ">",
        count ? "locked" : "unlocked", object.type->c_name, owner, count, object.address);
}

const struct kind recursive_lock_kind = {
    .names = {"_thread.RLock"},
    .shape = KIND_SHAPE(recursive_lock),
    .print = print_recursive_lock,
};
