/*
 * A lock of CPython is a POSIX semaphore that its object points to or, from 3.13, a byte for which
 * threads park. Either way the object is the one that has or points to that key, so any address can
 * be tried as the object without the risk of a wrong answer.
 */
#include "runtime/waits/futex.h"

#include "runtime/waits/peek.h"
#include "runtime/waits/wait_facts.h"
#include "target/modules/module.h"

#include <linux/futex.h>

enum {
    LARGEST_LOCK_OBJECT = 512,
    MOST_STACK_VALUES = 64,
    SEARCHED_STACK_BYTES = 2048, /* the C frames from the system call to the object's method */
    IMPORT_STATE_BYTES = 128,
};

static const struct field int_field = {.size = sizeof(int32_t)};

static bool find_static(struct python *python, const char *name, address_t *address)
{
    return module_find_symbol(python->layout->interpreter, name, address);
}

static address_t peek_static(struct python *python, const char *name)
{
    address_t address = 0;
    return find_static(python, name, &address) ? peek_word(python, address) : 0;
}

/* The GIL's condition variables and their mutexes are the only futexes in the interpreter's state.
 */
bool futex_is_gil(struct python *python, const struct thread *thread,
                  const struct blocked_call *call)
{
    address_t word = call->arguments[0];
    if (call->kind != CALL_FUTEX || thread->holds_gil)
        return false;
    if (python->features.python2)
        return word == peek_static(python, PYTHON2_GIL_SYMBOL);
    if (thread->state &&
        word - thread->interpreter.address < python->layout->interpreter_state.shape.size)
        return true;
    if (python->runtime)
        return word - python->runtime < python->layout->runtime.shape.size;
    return call->has_timeout && thread->state &&
           target_module_at(python->target, word) == python->layout->interpreter;
}

struct key_place {
    address_t object; /* 0 if none was found */
    const struct type *type;
    address_t pointer; /* the object's word that points to the key, or 0 if the key is in it */
};

static struct key_place try_object(struct python *python, address_t address, address_t key)
{
    const struct type *type = address % WORD ? NULL : peek_type(python, address);
    if (type && type->kind_id == KIND_C_FUNCTION) {
        address = peek_field(python, address, python->layout->c_function.self);
        type = peek_type(python, address);
    }
    uint64_t size = type ? min_u64(type->basicsize, LARGEST_LOCK_OBJECT) : 0;
    if (key - address < size)
        return (struct key_place){address, type, 0};
    for (uint64_t offset = python->layout->object.shape.size; offset + WORD <= size;
         offset += WORD) {
        if (peek_word(python, address + offset) == key)
            return (struct key_place){address, type, address + offset};
    }
    return (struct key_place){0};
}

/* The object or its bound method is on the value stack while a frame calls it. */
static struct key_place search_frame(struct python *python, const struct frame *frame,
                                     address_t key)
{
    struct key_place place = {0};
    struct code code;
    if (!frame || !code_open(python, frame->code, &code))
        return place;
    uint64_t end = min_u64(code.slot_count, code.variable_count + MOST_STACK_VALUES);
    for (uint64_t i = code.variable_count; i < end && !place.object; i++) {
        struct child slot = {0};
        if (frame_read_slot(python, frame_slot(python->layout, frame, i), &slot))
            place = try_object(python, slot.object, key);
    }
    return place;
}

/* C code may be between the frame and the object, as print() is before a file's buffer. */
static struct key_place search_c_stack(struct python *python, address_t sp, address_t key)
{
    struct key_place place = {0};
    for (address_t at = sp; at < sp + SEARCHED_STACK_BYTES && !place.object; at += WORD) {
        address_t word = peek_word(python, at);
        if (word - sp > SEARCHED_STACK_BYTES && target_maps(python->target, word))
            place = try_object(python, word, key);
    }
    return place;
}

static bool has_base(const struct type *type, const char *prefix)
{
    for (; type; type = type->base) {
        if (strncmp(type->c_name, prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

/* multiprocessing makes its locks and its semaphores from one type. */
static enum wait_kind kind_of_semaphore(struct python *python, struct key_place place)
{
    for (size_t i = 0; i < place.type->member_count; i++) {
        const struct member *member = &place.type->members[i];
        if (strcmp(member->name, "maxvalue") == 0 &&
            peek_field(python, place.object + member->offset, int_field) == 1)
            return WAIT_LOCK;
    }
    return WAIT_SEMAPHORE;
}

static void describe_object(struct python *python, struct key_place place, struct futex_wait *found)
{
    found->wait.object = place.object;
    found->wait.kind = WAIT_LOCK;
    if (place.type->kind_id == KIND_RECURSIVE_LOCK) {
        found->holder_ident =
            peek_field(python, place.object, python->layout->recursive_lock.owner);
    } else if (has_base(place.type, "_io.Buffered") && place.pointer) {
        found->wait.kind = WAIT_FILE_BUFFER;
        found->holder_ident = peek_word(python, place.pointer + OWNER_AFTER_LOCK);
    } else if (has_base(place.type, "_queue.SimpleQueue")) {
        found->wait.kind = WAIT_QUEUE_GET;
    } else if (has_base(place.type, "_multiprocessing.SemLock")) {
        found->wait.kind = kind_of_semaphore(python, place);
    }
}

/* Recognises the lock of the whole import system, which the interpreter has had from 3.12. */
static bool find_import_lock(struct python *python, const struct thread *thread,
                             struct futex_wait *found)
{
    struct field modules = python->layout->interpreter_state.modules;
    if (python->version < IMPORT_LOCK_MOVED_IN) {
        if (peek_static(python, IMPORT_LOCK_SYMBOL) != found->key)
            return false;
        uint64_t holder = peek_static(python, IMPORT_LOCK_HOLDER_SYMBOL);
        found->holder_ident = holder == UINT64_MAX ? 0 : holder;
        return true;
    }
    address_t start = thread->interpreter.address + modules.offset;
    for (address_t at = start; at < start + IMPORT_STATE_BYTES; at += WORD) {
        if (at == found->key || peek_word(python, at) == found->key) {
            uint64_t holder = peek_word(python, at + OWNER_AFTER_LOCK);
            found->holder_ident = holder == UINT64_MAX ? 0 : holder;
            return true;
        }
    }
    return false;
}

static bool has_thread(const struct target *target, uint64_t id)
{
    for (size_t i = 0; i < target_thread_count(target); i++) {
        if ((uint64_t)target_thread(target, i)->id == id)
            return true;
    }
    return false;
}

/* Recognises glibc's pthread_mutex_lock() and pthread_join(). */
static void find_pthread_wait(struct python *python, const struct blocked_call *call,
                              struct arena *arena, struct futex_wait *found)
{
    address_t word = call->arguments[0];
    uint32_t value = (uint32_t)call->arguments[2];
    uint64_t owner = peek_field(python, word + MUTEX_OWNER_OFFSET, int_field);
    if (value == MUTEX_IS_CONTENDED && has_thread(python->target, owner) &&
        peek_field(python, word + MUTEX_USERS_OFFSET, int_field)) {
        found->wait.kind = WAIT_LOCK;
        found->wait.detail = arena_printf(arena, "the pthread mutex at " ADDRESS, word);
        found->holder_id = (pid_t)owner;
    } else if (!(call->arguments[1] & FUTEX_PRIVATE_FLAG) && value > MUTEX_IS_CONTENDED &&
               has_thread(python->target, value)) {
        found->wait.kind = WAIT_THREAD;
        found->holder_id = (pid_t)value;
    }
}

struct futex_wait futex_wait_find(struct python *python, const struct thread *thread,
                                  const struct frame *frame, const struct blocked_call *call,
                                  struct arena *arena)
{
    address_t word = call->arguments[0];
    address_t sp = thread->native->sp;
    uint64_t value = 0;
    bool is_parked = python->version >= PARKING_SINCE && word - sp < SEARCHED_STACK_BYTES;
    struct futex_wait found = {
        .wait = {.has_timeout = call->has_timeout},
        .key = is_parked ? peek_word(python, word - PARKED_KEY_BEFORE_SEMAPHORE) : word,
        .is_over = read_field(python, word, int_field, &value) &&
                   (uint32_t)value != (uint32_t)call->arguments[2],
    };
    find_pthread_wait(python, call, arena, &found);
    if (found.wait.kind != WAIT_NONE || !thread->state || !found.key)
        return found;

    struct key_place place = search_frame(python, frame, found.key);
    if (!place.object && is_parked)
        place = try_object(python, found.key - python->layout->object.shape.size, found.key);
    if (!place.object)
        place = search_c_stack(python, sp, found.key);
    if (place.object)
        describe_object(python, place, &found);
    else if (find_import_lock(python, thread, &found))
        found.wait.kind = WAIT_IMPORT;
    return found;
}
