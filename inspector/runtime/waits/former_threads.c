#include "runtime/waits/former_threads.h"

#include "runtime/given_name.h"
#include "runtime/stdlib_values.h"
#include "runtime/waits/peek.h"

enum {
    MOST_THREAD_OBJECTS = 1 << 12
};

static bool is_current(const struct thread_list *threads, address_t object)
{
    vector_for_each (thread, &threads->threads) {
        if (thread->object == object)
            return true;
    }
    return false;
}

static uint64_t ident_of(struct python *python, address_t object)
{
    return (uint64_t)peek_integer(python, peek_attribute(python, object, "_ident"));
}

/* Lib/threading.py of Python 3 keeps every Thread in the WeakSet `_dangling`. */
static void list_former(struct python *python, const struct thread_list *threads,
                        address_list *objects)
{
    address_t set = 0;
    if (stdlib_global(python, python->interpreter, "threading", "_dangling", &set))
        peek_elements(python, peek_attribute(python, set, "data"), MOST_THREAD_OBJECTS, objects);
    size_t count = 0;
    vector_for_each (reference, objects) {
        address_t object = peek_referent(python, *reference);
        if (ident_of(python, object) && !is_current(threads, object))
            objects->items[count++] = object;
    }
    objects->count = count;
}

/* However run() ends, it deletes `_target`. Only a fork removes a thread before that. */
static bool was_lost_in_fork(struct python *python, address_t object)
{
    const struct type *type = peek_type(python, object);
    const char *name = type ? type_name(python, type) : NULL;
    address_t target = peek_attribute(python, object, "_target");
    return target && target != python->none && name && strcmp(name, "threading.Thread") == 0;
}

/* The C library gives an ident out again, so it names a thread only if no other has had it. */
struct who former_thread_find(struct python *python, const struct thread_list *threads,
                              uint64_t ident, struct arena *arena)
{
    CLEANUP(vector_free) address_list objects = {0};
    struct who who = {.kind = WHO_THREAD, .fate = WHO_HAS_ENDED};
    address_t found = 0;
    size_t count = 0;
    list_former(python, threads, &objects);
    vector_for_each (object, &objects) {
        if (ident_of(python, *object) != ident || who.fate == WHO_LOST_IN_FORK)
            continue;
        found = *object;
        count++;
        if (was_lost_in_fork(python, found))
            who.fate = WHO_LOST_IN_FORK;
    }
    if (count == 1 || who.fate == WHO_LOST_IN_FORK) {
        who.id = (uint64_t)peek_integer(python, peek_attribute(python, found, "_native_id"));
        address_t name = peek_attribute(python, found, "_name");
        who.name = given_name_to_show(python, name, peek_text(python, name, arena));
    }
    return who;
}

bool former_thread_was_lost_in_fork(struct python *python, const struct thread_list *threads)
{
    CLEANUP(vector_free) address_list objects = {0};
    list_former(python, threads, &objects);
    vector_for_each (object, &objects) {
        if (was_lost_in_fork(python, *object))
            return true;
    }
    return false;
}

bool former_thread_had_ident(struct python *python, const struct thread_list *threads,
                             uint64_t ident)
{
    CLEANUP(vector_free) address_list objects = {0};
    list_former(python, threads, &objects);
    vector_for_each (object, &objects) {
        if (ident_of(python, *object) == ident)
            return true;
    }
    return false;
}
