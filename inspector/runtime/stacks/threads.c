/* Reads each thread as the owner of a stack, with its C frames and its exceptions. */
#include "runtime/eval_frames.h"
#include "runtime/stacks/details.h"

static bool add_native_frames(struct frame_reader *reader, const struct native_stack *native,
                              size_t *done, size_t end, stack_frames *frames)
{
    for (; *done < end && *done < native->count; ++*done) {
        const struct native_frame *frame = &native->frames[*done];
        struct stack_frame described;
        if (!frame_reader_describe_native(reader, frame->pc, frame->call_site, &described) ||
            !vector_push(frames, described))
            return false;
    }
    return true;
}

static void native_stack_free(struct native_stack *native)
{
    free(native->frames);
}

/* Each run of Python frames comes just inside the C frame that evaluates it. */
static bool describe_frames(struct stack_snapshot *snapshot, const struct stack *stack,
                            struct stack_owner *owner)
{
    struct frame_reader *reader = &snapshot->reader;
    const struct thread *thread = owner->thread.state;
    CLEANUP(native_stack_free) struct native_stack native = {0};
    size_t *places = arena_alloc(&reader->arena, stack->frames.count + 1, sizeof *places);
    if (!places)
        return false;
    if (snapshot->options.reads_native_frames) {
        if (thread->native &&
            (!target_unwind(reader->python->target, thread->native, &native) ||
             !eval_frames_find(reader->python, &snapshot->threads, thread, stack, &native, places)))
            return false;
        owner->thread.unwinding_ended_early = !native.complete;
    }

    size_t done = 0;
    for (size_t level = 0; level < stack->frames.count; level++) {
        struct stack_frame frame;
        if (!add_native_frames(reader, &native, &done, places[level], &owner->frames) ||
            !frame_reader_describe(reader, &stack->frames.items[level], level, &frame) ||
            !vector_push(&owner->frames, frame))
            return false;
    }
    return add_native_frames(reader, &native, &done, native.count, &owner->frames);
}

static bool read_thread(struct stack_snapshot *snapshot, struct stack_owner *owner)
{
    struct python *python = snapshot->reader.python;
    const struct thread *thread = owner->thread.state;
    CLEANUP(stack_free) struct stack stack = {0};
    if ((thread->state && !stack_read(python, thread, &stack)) ||
        (!describe_frames(snapshot, &stack, owner) && !survive_damage(python, &stack.damage)))
        return false;
    owner->damage = stack.damage;
    if (!snapshot->reader.damage)
        snapshot->reader.damage = stack.damage;
    if (!stack_snapshot_finish_frames(snapshot, &stack.frames, &owner->frames) ||
        !stack_snapshot_read_exception(snapshot, thread->raised, &owner->raised) ||
        !stack_snapshot_read_exception(snapshot, thread->handled, &owner->handled))
        return false;
    owner->group.key = thread->interpreter.address;
    owner->group.is_refused = owner->is_running || owner->thread.fatal_signal || !thread->state ||
                              owner->damage || owner->raised.type || owner->handled.type;
    return true;
}

static int signal_taken(const struct stack_snapshot *snapshot, const struct thread *thread)
{
    const struct native_thread *native = thread->native;
    if (native && native->took_fatal_signal)
        return target_describe(snapshot->reader.python->target)->fatal_signal;
    pid_t id = snapshot->options.signalled_thread_id;
    bool is_signalled = thread->id == id || (native && native->outer_id == id);
    return is_signalled ? snapshot->options.fatal_signal : 0;
}

/* Threads that have no thread state are worth showing for their C frames, or for a crash. */
static bool add_other_threads(struct stack_snapshot *snapshot)
{
    struct target *target = snapshot->reader.python->target;
    CLEANUP(address_map_free) struct address_map known = {0};
    vector_for_each (thread, &snapshot->threads.threads) {
        if (!address_map_put(&known, (uintptr_t)thread->native, snapshot))
            return false;
    }
    for (size_t i = 0; i < target_thread_count(target); i++) {
        const struct native_thread *native = target_thread(target, i);
        if (address_map_get(&known, (uintptr_t)native))
            continue;
        struct thread other = {.id = native->id, .native = native};
        if (!signal_taken(snapshot, &other) && !snapshot->options.reads_native_frames)
            snapshot->other_thread_count += !snapshot->options.only_thread;
        else if (!vector_push(&snapshot->threads.threads, other))
            return false;
    }
    return true;
}

static bool add_owners(struct stack_snapshot *snapshot, bool took_signal)
{
    const char *wanted = snapshot->options.only_thread;
    vector_for_each (thread, &snapshot->threads.threads) {
        bool is_starting = thread->state && !thread->ident;
        struct stack_owner owner = {
            .kind = STACK_OF_THREAD,
            .address = thread->state,
            .name = thread->name,
            .is_running = thread->is_attached,
            .thread = {.state = thread, .fatal_signal = signal_taken(snapshot, thread)}};
        if ((owner.thread.fatal_signal != 0) == took_signal && !is_starting &&
            (!wanted || thread_is_called(thread, wanted)) && !vector_push(&snapshot->owners, owner))
            return false;
    }
    return true;
}

/* This is only a hint, so what cannot be read is for `tasks` to report. */
static void find_task_kinds(struct stack_snapshot *snapshot)
{
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        bool may_exist = false;
        if (tasks_may_exist(snapshot->reader.python, &snapshot->threads, kind, &may_exist))
            snapshot->task_kinds |= (unsigned)may_exist << kind;
    }
}

bool stack_snapshot_read_threads(struct stack_snapshot *snapshot)
{
    const struct stack_options *options = &snapshot->options;
    if (!thread_list_make(snapshot->reader.python, &snapshot->threads) ||
        !add_other_threads(snapshot) || !add_owners(snapshot, true) || !add_owners(snapshot, false))
        return false;
    if (options->only_thread && !snapshot->owners.count)
        return thread_fail_not_found(options->only_thread);
    snapshot->reader.damage = snapshot->threads.damage;
    find_task_kinds(snapshot);
    for (size_t i = 0; i < snapshot->owners.count; i++) {
        if ((i < options->limit || options->groups_owners) &&
            !read_thread(snapshot, &snapshot->owners.items[i]))
            return false;
    }
    return stack_snapshot_choose_shown(snapshot);
}
