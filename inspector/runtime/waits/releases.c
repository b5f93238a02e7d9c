/*
 * A code object lists the names that it uses, but not on which object it calls each. So a release()
 * is put down to an entered lock only if the frame has nothing else at hand that would explain it.
 */
#include "runtime/waits/releases.h"

#include "object/frames/variables.h"
#include "object/string.h"

enum {
    MOST_WRAPPERS = 4,
    MOST_NAMES = 64, /* before `release`, that are looked up */
};

/* Returns the lock of a Condition or of a like wrapper. Any other object is returned. */
static address_t lock_of(struct python *python, address_t object)
{
    for (unsigned i = 0; i < MOST_WRAPPERS; i++) {
        address_t lock = peek_attribute(python, object, "_lock");
        lock = lock ? lock : peek_attribute(python, object, "_Condition__lock"); /* Python 2 */
        lock = lock ? lock : peek_attribute(python, object, "_semlock"); /* multiprocessing */
        if (!lock || lock == python->none)
            break;
        object = lock;
    }
    return object;
}

void releases_drop_lock(struct python *python, address_t lock, address_list *managers)
{
    size_t count = 0;
    lock = lock_of(python, lock);
    vector_for_each (manager, managers) {
        if (lock_of(python, *manager) != lock)
            managers->items[count++] = *manager;
    }
    managers->count = count;
}

/* Whether the code uses `release`, and `acquire` only later. Gives the names before `release`. */
static bool releases_first(struct python *python, const struct frame *frame,
                           struct name_run *before)
{
    struct name_run names = peek_used_names(python, frame->code);
    bool has_released = false;
    for (uint32_t i = 0; i < names.count; i++) {
        address_t name = peek_word(python, names.items + (uint64_t)i * WORD);
        if (peek_is_text(python, name, "acquire"))
            return has_released;
        if (peek_is_text(python, name, "release")) {
            has_released = true;
            *before = (struct name_run){names.items, i};
        }
    }
    return false;
}

static bool add_new(address_list *objects, address_t object)
{
    vector_for_each (known, objects) {
        if (*known == object)
            return true;
    }
    return !object || vector_push(objects, object);
}

/* Lists the frame's variables, and the globals and the variables' attributes of these names. */
static bool list_at_hand(struct python *python, const struct frame *frame, struct name_run names,
                         address_list *objects)
{
    CLEANUP(vector_free) variable_list variables = {0};
    if (!variables_list(python, frame, &variables))
        return false;
    vector_for_each (variable, &variables) {
        if (!add_new(objects, variable->value))
            return false;
    }
    for (uint64_t i = 0; i < min_u64(names.count, MOST_NAMES); i++) {
        SCOPED_TEXT(name);
        if (!string_append(python, peek_word(python, names.items + i * WORD), &name) ||
            !add_new(objects, peek_item(python, frame->globals, text_string(&name))))
            return false;
        vector_for_each (variable, &variables) {
            if (!add_new(objects, peek_attribute(python, variable->value, text_string(&name))))
                return false;
        }
    }
    return true;
}

static bool is_entered(struct python *python, address_t object, const address_list *managers)
{
    address_t lock = lock_of(python, object);
    vector_for_each (manager, managers) {
        if (lock_of(python, *manager) == lock)
            return true;
    }
    return false;
}

void releases_drop_stepped_out(struct python *python, const struct frame *frame,
                               address_list *managers)
{
    CLEANUP(vector_free) address_list at_hand = {0};
    struct name_run names = {0};
    size_t other_locks = 0;
    if (!managers->count || !releases_first(python, frame, &names) ||
        !list_at_hand(python, frame, names, &at_hand))
        return;
    vector_for_each (object, &at_hand) {
        const struct type *type = peek_type(python, *object);
        if (!type || is_entered(python, *object, managers))
            continue;
        /* One other lock may be the one that the frame waits for. */
        other_locks += strcasestr(type_short_name(type), "lock") != NULL;
        if (other_locks > 1 || strstr(type_short_name(type), "Semaphore"))
            return;
    }
    vector_for_each (object, &at_hand)
        releases_drop_lock(python, *object, managers);
}
