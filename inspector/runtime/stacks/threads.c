/* Reads each thread as the owner of a stack, with its C frames and its exceptions. */
#include "runtime/waits/threads.h"
#include "runtime/collector.h"
#include "runtime/eval_frames.h"
#include "runtime/stacks/connection_pools.h"
#include "runtime/stacks/details.h"
#include "runtime/stacks/samples.h"
#include "runtime/waits/resolve.h"

/* One for each owner. */
typedef VECTOR(struct stack) stack_list;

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

static void group_by_samples(const struct thread_samples *samples, struct stack_group *group)
{
    if (!samples || samples->stacks.count > 1 || thread_samples_activity(samples) == SAMPLED_BUSY)
        group->is_refused = true;
    else
        group->key = hash_mix(hash_mix(group->key, samples->stacks.items->hash),
                              thread_samples_activity(samples));
}

static bool describe_thread(struct stack_snapshot *snapshot, struct stack *stack,
                            struct stack_owner *owner)
{
    struct python *python = snapshot->reader.python;
    const struct thread *thread = owner->thread.state;
    if (!describe_frames(snapshot, stack, owner) && !survive_damage(python, &stack->damage))
        return false;
    owner->damage = stack->damage;
    if (!snapshot->reader.damage)
        snapshot->reader.damage = stack->damage;
    if (!stack_snapshot_finish_frames(snapshot, &stack->frames, &owner->frames) ||
        !stack_snapshot_read_exception(snapshot, thread->raised, &owner->raised) ||
        !stack_snapshot_read_exception(snapshot, thread->handled, &owner->handled))
        return false;
    owner->group.key = hash_mix(thread->interpreter.address, owner->thread.run_state);
    if (owner->thread.call)
        owner->group.key = hash_mix(owner->group.key, (uintptr_t)owner->thread.call->name);
    /* From 3.12 an idle worker of a pool waits in a handler of queue.Empty. */
    bool handles_error = owner->handled.type && owner->wait.kind != WAIT_WORK;
    owner->group.is_refused = owner->is_running || owner->thread.fatal_signal || !thread->state ||
                              owner->thread.is_collecting || owner->deadlock || owner->damage ||
                              owner->raised.type || handles_error;
    if (snapshot->options.samples)
        group_by_samples(stack_samples_of(snapshot->options.samples, thread), &owner->group);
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

/* Adds the threads that have no thread state. */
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
        if (!address_map_get(&known, (uintptr_t)native) &&
            !vector_push(&snapshot->threads.threads,
                         (struct thread){.id = native->id, .native = native}))
            return false;
    }
    return true;
}

/* A thread that has no thread state is worth showing for its C frames, or for a crash. */
static bool add_owners(struct stack_snapshot *snapshot, bool took_signal, size_t *selected_count)
{
    const char *wanted = snapshot->options.only_thread;
    vector_for_each (thread, &snapshot->threads.threads) {
        int signal = signal_taken(snapshot, thread);
        bool is_starting = thread->state && !thread->ident;
        if ((signal != 0) != took_signal || is_starting)
            continue;
        bool is_dull = !thread->state && !signal && !snapshot->options.reads_native_frames;
        struct stack_owner owner = {.kind = STACK_OF_THREAD,
                                    .address = thread->state,
                                    .name = thread->name,
                                    .is_running = thread->is_attached,
                                    .is_left_out =
                                        is_dull || (wanted && !thread_is_called(thread, wanted)),
                                    .thread = {.state = thread, .fatal_signal = signal}};
        snapshot->other_thread_count += is_dull && !wanted;
        *selected_count += !owner.is_left_out;
        owner.thread.is_unchanged = snapshot->options.is_next_sample &&
                                    stack_samples_has_slept(snapshot->options.samples, thread);
        owner.is_left_out |= owner.thread.is_unchanged;
        if (!vector_push(&snapshot->owners, owner))
            return false;
    }
    return true;
}

static void stack_list_free(stack_list *stacks)
{
    vector_for_each (stack, stacks)
        stack_free(stack);
    vector_free(stacks);
}

/* Any thread may hold what another waits for, so the frames of all are read. */
static bool read_stacks(struct stack_snapshot *snapshot, stack_list *stacks)
{
    vector_for_each (owner, &snapshot->owners) {
        if (!vector_push(stacks, (struct stack){0}) ||
            (owner->address && !owner->thread.is_unchanged &&
             !stack_read(snapshot->reader.python, owner->thread.state,
                         &stacks->items[stacks->count - 1])))
            return false;
    }
    return true;
}

static void mark_collectors(struct stack_snapshot *snapshot, const stack_list *stacks)
{
    CLEANUP(vector_free) VECTOR(struct collector_candidate) candidates = {0};
    snapshot->knows_collector = vector_reserve(&candidates, stacks->count);
    for (size_t i = 0; snapshot->knows_collector && i < stacks->count; i++)
        candidates.items[candidates.count++] = (struct collector_candidate){
            snapshot->owners.items[i].thread.state, &stacks->items[i].frames, false};
    vector_for_each (interpreter, &snapshot->threads.interpreters)
        snapshot->knows_collector &= collector_find(snapshot->reader.python, interpreter->address,
                                                    candidates.items, candidates.count);
    for (size_t i = 0; i < candidates.count; i++)
        snapshot->owners.items[i].thread.is_collecting = candidates.items[i].is_collecting;
}

bool stack_snapshot_read_threads(struct stack_snapshot *snapshot)
{
    const struct stack_options *options = &snapshot->options;
    CLEANUP(stack_list_free) stack_list stacks = {0};
    size_t selected_count = 0;
    if (!thread_list_make(snapshot->reader.python, &snapshot->threads) ||
        !add_other_threads(snapshot) || !add_owners(snapshot, true, &selected_count) ||
        !add_owners(snapshot, false, &selected_count))
        return false;
    if (options->only_thread && !selected_count)
        return thread_fail_not_found(options->only_thread);
    snapshot->reader.damage = snapshot->threads.damage;
    if (!read_stacks(snapshot, &stacks) || !thread_waits_find(snapshot, stacks.items) ||
        !connection_pools_find_waits(snapshot) || !waits_resolve(snapshot))
        return false;
    mark_collectors(snapshot, &stacks);
    for (size_t i = 0, place = 0; i < stacks.count; i++) {
        struct stack_owner *owner = &snapshot->owners.items[i];
        bool may_be_shown =
            !owner->is_left_out && (place++ < options->limit || options->groups_owners);
        if ((may_be_shown || owner->deadlock) &&
            !describe_thread(snapshot, &stacks.items[i], owner))
            return false;
    }
    return stack_snapshot_choose_shown(snapshot);
}
