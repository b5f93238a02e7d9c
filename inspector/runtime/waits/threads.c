/*
 * The kernel says whether a thread sleeps, and on which word. That word leads to a lock, and the
 * frames above say what the library has built from the lock.
 */
#include "runtime/waits/threads.h"

#include "runtime/waits/calls.h"
#include "runtime/waits/event_loops.h"
#include "runtime/waits/former_threads.h"
#include "runtime/waits/futex.h"
#include "runtime/waits/library.h"
#include "runtime/waits/locks.h"
#include "runtime/waits/managers.h"
#include "runtime/waits/pools.h"
#include "runtime/waits/wait_facts.h"

struct search {
    struct stack_snapshot *snapshot;
    struct python *python;
    struct arena *arena;
    const struct stack *stacks;  /* one for each owner */
    struct address_map by_ident; /* each of these leads to owners */
    struct address_map by_id;
    struct address_map by_object;
    VECTOR(struct stack_owner *) woken; /* whose waits have ended, although they have not run yet */
};

static void search_free(struct search *search)
{
    address_map_free(&search->by_ident);
    address_map_free(&search->by_id);
    address_map_free(&search->by_object);
    vector_free(&search->woken);
}

static bool index_threads(struct search *search)
{
    vector_for_each (owner, &search->snapshot->owners) {
        const struct thread *thread = owner->thread.state;
        if ((thread->ident && !address_map_put(&search->by_ident, thread->ident, owner)) ||
            (thread->id && !address_map_put(&search->by_id, (address_t)thread->id, owner)) ||
            (thread->object && !address_map_put(&search->by_object, thread->object, owner)))
            return false;
    }
    return true;
}

static bool set_holder(struct search *search, struct wait *wait, struct who holder)
{
    wait->holders = arena_copy(search->arena, &holder, sizeof holder);
    wait->holder_count = wait->holders != NULL;
    wait->ending = ENDED_BY_ALL_HOLDERS;
    return wait->holders != NULL;
}

/* Takes NULL for a holder that is not known. */
static bool set_holding_owner(struct search *search, struct wait *wait, struct stack_owner *holder)
{
    return !holder || set_holder(search, wait, stack_owner_who(holder));
}

/* Whether the thread is inside a `with` on the lock, or in code that is going to release one. */
static bool shows_holding(struct search *search, const struct stack_owner *holder, address_t lock)
{
    struct python *python = search->python;
    const frame_list *frames = &search->stacks[holder - search->snapshot->owners.items].frames;
    CLEANUP(vector_free) address_list managers = {0};
    if (managers_find(python, frames, &managers) && managers_include(&managers, lock))
        return true;
    vector_for_each (frame, frames) {
        if (!peek_is_in_module(python, frame, "threading") &&
            peek_has_name(python, peek_used_names(python, frame->code), "release"))
            return true;
    }
    return false;
}

/* The C library gives a new thread the ident of one that has ended, or that a fork left behind. */
static bool may_have_inherited(struct search *search, const struct stack_owner *holder,
                               const struct wait *wait, uint64_t ident)
{
    return wait->kind == WAIT_LOCK && !shows_holding(search, holder, wait->object) &&
           former_thread_had_ident(search->python, &search->snapshot->threads, ident);
}

/* Locks that record an ident can be entered again, so one that names its waiter was just taken. */
static bool set_holder_by_ident(struct search *search, struct stack_owner *owner, uint64_t ident)
{
    struct target *target = search->python->target;
    const struct thread_list *threads = &search->snapshot->threads;
    struct stack_owner *holder = address_map_get(&search->by_ident, ident);
    const struct native_thread *native = holder ? NULL : target_find_pthread(target, ident);
    if (native)
        holder = address_map_get(&search->by_id, (address_t)native->id);
    if (holder && may_have_inherited(search, holder, &owner->wait, ident)) {
        owner->wait.detail = "a thread that has ended had its owner's ident too";
        return true;
    }
    if (holder)
        return holder->thread.state->ident == owner->thread.state->ident ||
               set_holding_owner(search, &owner->wait, holder);
    /* Under gevent and eventlet, an ident may be the address of a greenlet. */
    bool is_gone =
        !threads->damage && target_thread_count(target) && !peek_type(search->python, ident);
    return !is_gone ||
           set_holder(search, &owner->wait,
                      former_thread_find(search->python, threads, ident, search->arena));
}

/* threading._shutdown() waits for a thread's lock or, from 3.13, for an event in its handle. */
static struct stack_owner *find_joined(struct search *search, const struct futex_wait *found)
{
    struct stack_owner *joined = address_map_get(&search->by_object, found->wait.object);
    vector_for_each (owner, &search->snapshot->owners) {
        if (!joined && found->wait.object &&
            peek_attribute(search->python, owner->thread.state->object, "_tstate_lock") ==
                found->wait.object)
            joined = owner;
    }
    address_t end = found->key & -(address_t)WORD;
    for (address_t at = end - HANDLE_IDENT_REACH; !found->wait.object && !joined && at < end;
         at += WORD)
        joined = address_map_get(&search->by_ident, peek_word(search->python, at));
    return joined;
}

/* The RLock of threading.py and the lock of a module keep their holder in an attribute. */
static uint64_t recorded_ident(struct python *python, const struct wait *wait)
{
    return (uint64_t)peek_integer(
        python, wait->kind == WAIT_IMPORT ? peek_attribute(python, wait->object, "owner")
                                          : peek_private(python, wait->object, "RLock", "owner"));
}

static bool find_recorded_holder(struct search *search, const struct futex_wait *found,
                                 struct stack_owner *owner)
{
    struct wait *wait = &owner->wait;
    struct stack_owner *holder = address_map_get(&search->by_id, (address_t)found->holder_id);
    if (wait->kind == WAIT_THREAD) {
        holder = holder ? holder : find_joined(search, found);
        if (holder)
            wait->object = holder->thread.state->object;
    }
    if (holder ||
        (wait->kind != WAIT_LOCK && wait->kind != WAIT_IMPORT && wait->kind != WAIT_FILE_BUFFER))
        return set_holding_owner(search, wait, holder);
    uint64_t ident =
        found->holder_ident ? found->holder_ident : recorded_ident(search->python, wait);
    return !ident || set_holder_by_ident(search, owner, ident);
}

/* An interpreter has its own GIL, or shares that of the main one. */
static bool find_gil_holder(struct search *search, address_t word, struct stack_owner *waiter)
{
    struct python *python = search->python;
    address_t interpreter = waiter->thread.state->interpreter.address;
    bool is_own = word - interpreter < python->layout->interpreter_state.shape.size &&
                  interpreter != python->interpreter;
    struct stack_owner *holder = NULL;
    size_t count = 0;
    waiter->thread.run_state = THREAD_IS_WAITING_FOR_GIL;
    waiter->wait.kind = WAIT_GIL;
    vector_for_each (owner, &search->snapshot->owners) {
        const struct thread *thread = owner->thread.state;
        if (thread->holds_gil && thread->interpreter.address == interpreter)
            return set_holding_owner(search, &waiter->wait, owner);
        holder = thread->holds_gil ? owner : holder;
        count += thread->holds_gil;
    }
    /* From 3.12 a holder in another interpreter may have another GIL. */
    bool is_same_gil = count == 1 && !is_own && python->version < OWN_GILS_SINCE;
    return !is_same_gil || set_holding_owner(search, &waiter->wait, holder);
}

/* A stop ends a write() that has moved some bytes, and so a core shows it only as it returns. */
static bool is_asleep(const struct thread *thread, const struct blocked_call *call)
{
    if (!thread->native)
        return !thread->is_attached;
    return call->activity == NATIVE_IN_CALL || call->activity == NATIVE_IN_KERNEL ||
           (call->activity == NATIVE_LEAVING_CALL && call->kind == CALL_WRITE);
}

static bool find_wait(struct search *search, const frame_list *frames, struct stack_owner *owner)
{
    struct python *python = search->python;
    const struct thread *thread = owner->thread.state;
    struct blocked_call call = {0};
    struct futex_wait found = {0};
    if (owner->thread.is_unchanged)
        return true;
    if (thread->native)
        call = target_thread_call(python->target, thread->native);
    if (futex_is_gil(python, thread, &call))
        return find_gil_holder(search, call.arguments[0], owner);
    if (!is_asleep(thread, &call))
        return true;
    owner->thread.run_state = THREAD_IS_WAITING;
    if (call.activity == NATIVE_IN_KERNEL)
        return true;

    if (call.kind == CALL_FUTEX) {
        found = futex_wait_find(python, thread, frames->items, &call, search->arena);
        owner->wait = found.wait;
    } else if (call.kind != CALL_NONE && !call_wait_find(search->snapshot, &call, owner)) {
        return false;
    }
    library_wait_find(python, frames, search->arena, &owner->wait);
    found.wait = owner->wait;
    if (call.kind == CALL_FUTEX && owner->wait.kind == WAIT_NONE)
        return call_wait_find(search->snapshot, &call, owner);
    return find_recorded_holder(search, &found, owner) &&
           (!found.is_over || vector_push(&search->woken, owner));
}

static bool calls_acquire(struct python *python, const struct frame *frame)
{
    return peek_has_name(python, peek_used_names(python, frame->code), "acquire");
}

/*
 * If every thread waits for one plain lock, only a signal handler could release it. That is what a
 * lock used as a signal may expect, so there must be another sign that it is used for exclusion.
 */
static void mark_abandoned(struct search *search, const struct stack *stacks)
{
    struct stack_snapshot *snapshot = search->snapshot;
    address_t lock = snapshot->owners.count ? snapshot->owners.items[0].wait.object : 0;
    bool is_entered = false;
    if (search->woken.count || snapshot->threads.damage ||
        !is_exactly(search->python, lock, KIND_LOCK))
        return;
    for (size_t i = 0; i < snapshot->owners.count; i++) {
        const struct wait *wait = &snapshot->owners.items[i].wait;
        if (wait->kind != WAIT_LOCK || wait->object != lock || wait->holder_count ||
            wait->has_timeout || !stacks[i].frames.count)
            return;
        is_entered |= !calls_acquire(search->python, &stacks[i].frames.items[0]);
    }
    bool was_forked = former_thread_was_lost_in_fork(search->python, &snapshot->threads);
    vector_for_each (owner, &snapshot->owners) {
        owner->wait.is_abandoned = is_entered || was_forked;
        if (was_forked)
            owner->wait.detail = "the parent's other threads did not survive the fork";
    }
}

bool thread_waits_find(struct stack_snapshot *snapshot, const struct stack *stacks)
{
    CLEANUP(search_free)
    struct search search = {snapshot, snapshot->reader.python, .arena = &snapshot->reader.arena,
                            .stacks = stacks};
    if (!index_threads(&search))
        return false;
    for (size_t i = 0; i < snapshot->owners.count; i++) {
        if (!frame_reader_count_step(&snapshot->reader) ||
            !find_wait(&search, &stacks[i].frames, &snapshot->owners.items[i]))
            return false;
    }
    if (!lock_holders_find(snapshot, stacks) || !pool_holders_find(snapshot, stacks) ||
        !event_loop_holders_find(snapshot, stacks))
        return false;
    vector_for_each (owner, &search.woken)
        (*owner)->wait.ending = ENDED_BY_ANYONE;
    mark_abandoned(&search, stacks);
    return true;
}
