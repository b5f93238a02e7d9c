#include "runtime/stacks/samples.h"

#include "base/clock.h"
#include "base/hash.h"

enum {
    MOST_STACKS = 256, /* that are kept for one thread */
    BUSY_PERCENT = 10,
    CROWDED_BUSY_PERCENT = 1,
};

static uint64_t thread_key(const struct thread *thread)
{
    return hash_mix(hash_mix(0, (uint64_t)thread->id), (uint64_t)thread->interpreter.id);
}

/* A code object's address may be given out again between two samples, so its names identify it. */
static uint64_t hash_code(const struct frame_code *code)
{
    return hash_string(hash_string((uint64_t)code->first_line, code->function), code->file);
}

static struct frame_code *keep_code(struct stack_samples *samples, const struct frame_code *code)
{
    struct arena *arena = &samples->arena;
    uint64_t hash = hash_code(code);
    struct frame_code *kept = address_map_get(&samples->codes, hash);
    if (kept || !(kept = arena_alloc(arena, 1, sizeof *kept)))
        return kept;
    *kept = (struct frame_code){code->function, code->qualname, code->file,
                                .first_line = code->first_line};
    return arena_keep(arena, &kept->function) && arena_keep(arena, &kept->qualname) &&
                   arena_keep(arena, &kept->file) && address_map_put(&samples->codes, hash, kept)
               ? kept
               : NULL;
}

static bool keep_frames(struct stack_samples *samples, const stack_frames *frames,
                        stack_frames *kept)
{
    vector_for_each (frame, frames) {
        struct stack_frame copy = {keep_code(samples, frame->code), .line = frame->line,
                                   .is_folded = frame->is_folded, .level = frame->level};
        if (!copy.code || !vector_push(kept, copy))
            return false;
    }
    return true;
}

static uint64_t hash_frames(const stack_frames *frames)
{
    uint64_t hash = 0;
    vector_for_each (frame, frames)
        hash = hash_mix(hash_mix(hash, hash_code(frame->code)), (uint64_t)frame->line);
    return hash;
}

/* When there is no more room, a new stack takes the place of the rarest. */
static bool count_stack(struct stack_samples *samples, const stack_frames *frames,
                        struct thread_samples *thread)
{
    uint64_t hash = thread->last_hash;
    size_t index = 0;
    while (index < thread->stacks.count && thread->stacks.items[index].hash != hash)
        index++;
    if (index == MOST_STACKS) {
        index = --thread->stacks.count;
        vector_free(&thread->stacks.items[index].frames);
    }
    if (index == thread->stacks.count &&
        !(vector_push(&thread->stacks, (struct sampled_stack){.hash = hash}) &&
          keep_frames(samples, frames, &thread->stacks.items[index].frames)))
        return false;
    struct sampled_stack *stacks = thread->stacks.items;
    struct sampled_stack counted = stacks[index];
    for (counted.count++; index && stacks[index - 1].count < counted.count; index--)
        stacks[index] = stacks[index - 1];
    stacks[index] = counted;
    return true;
}

static void note_times(const struct target *target, const struct native_thread *native,
                       struct thread_samples *thread)
{
    uint64_t cpu = 0;
    if (!native || !target_thread_cpu(target, native, &cpu))
        return;
    uint64_t now = monotonic_microseconds();
    if (!thread->first_seen) {
        thread->first_seen = now;
        thread->first_cpu = cpu;
    }
    thread->elapsed = now - thread->first_seen;
    thread->cpu = cpu - thread->first_cpu;
    thread->knows_cpu = thread->elapsed != 0;
}

bool stack_samples_add(struct stack_samples *samples, const struct stack_snapshot *snapshot)
{
    samples->count++;
    vector_for_each (owner, &snapshot->owners) {
        if (!owner->thread.is_unchanged && (!owner->is_shown || owner->damage))
            continue;
        uint64_t key = thread_key(owner->thread.state);
        struct thread_samples *thread = address_map_get(&samples->by_thread, key);
        if (!thread && !((thread = arena_alloc(&samples->arena, 1, sizeof *thread)) &&
                         vector_push(&samples->threads, thread) &&
                         address_map_put(&samples->by_thread, key, thread)))
            return false;
        const struct native_thread *native = owner->thread.state->native;
        if (!owner->thread.is_unchanged) {
            thread->last_hash = hash_frames(&owner->frames);
            thread->last_sleep_count = native ? native->sleep_count : 0;
            thread->last_state = owner->thread.run_state;
        }
        thread->count++;
        thread->state_counts[thread->last_state]++;
        note_times(snapshot->reader.python->target, native, thread);
        if (!count_stack(samples, &owner->frames, thread))
            return false;
    }
    return true;
}

const struct thread_samples *stack_samples_of(const struct stack_samples *samples,
                                              const struct thread *thread)
{
    return address_map_get(&samples->by_thread, thread_key(thread));
}

bool stack_samples_has_slept(const struct stack_samples *samples, const struct thread *thread)
{
    const struct thread_samples *known = stack_samples_of(samples, thread);
    return known && thread->native && thread->native->sleep_count &&
           thread->native->sleep_count == known->last_sleep_count;
}

/* On a crowded machine, a thread that wants to run all the time may get little processor time, and
 * one that only wakes briefly may often be found waiting for a processor. */
enum sampled_activity thread_samples_activity(const struct thread_samples *samples)
{
    const uint64_t *counts = samples->state_counts;
    bool mostly_runs = 2 * counts[THREAD_IS_RUNNING] > samples->count;
    uint64_t percent = mostly_runs ? CROWDED_BUSY_PERCENT : BUSY_PERCENT;
    if (samples->knows_cpu ? 100 * samples->cpu > percent * samples->elapsed : mostly_runs)
        return SAMPLED_BUSY;
    if (2 * counts[THREAD_IS_WAITING_FOR_GIL] > samples->count)
        return SAMPLED_STARVED;
    bool has_woken = samples->cpu || !samples->knows_cpu || samples->stacks.count > 1 ||
                     counts[THREAD_IS_WAITING] < samples->count;
    return has_woken ? SAMPLED_WAKING : SAMPLED_ASLEEP;
}

void stack_samples_free(struct stack_samples *samples)
{
    vector_for_each (thread, &samples->threads) {
        vector_for_each (stack, &(*thread)->stacks)
            vector_free(&stack->frames);
        vector_free(&(*thread)->stacks);
    }
    vector_free(&samples->threads);
    address_map_free(&samples->by_thread);
    address_map_free(&samples->codes);
    arena_free(&samples->arena);
}
