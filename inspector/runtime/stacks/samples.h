/* Counts the stacks and the states of each thread over a series of snapshots. */
#pragma once

#include "runtime/stacks/snapshot.h"

struct sampled_stack {
    uint64_t hash;
    uint64_t count;
    stack_frames frames; /* without variables and source text */
};

struct thread_samples {
    uint64_t count;
    uint64_t state_counts[RUN_STATE_COUNT];
    VECTOR(struct sampled_stack) stacks; /* the most common first; rare ones may be left out */

    /* Of its last sample: */
    uint64_t last_hash;
    uint64_t last_sleep_count;
    enum run_state last_state;

    /* Microseconds, from its first sample to its last. */
    uint64_t first_seen;
    uint64_t elapsed;
    uint64_t first_cpu;
    uint64_t cpu;
    bool knows_cpu;
};

enum sampled_activity {
    SAMPLED_ASLEEP,  /* it never woke */
    SAMPLED_WAKING,  /* it waits most of the time */
    SAMPLED_STARVED, /* it waits for the GIL most of the time, and hardly runs */
    SAMPLED_BUSY,
};

enum sampled_activity thread_samples_activity(const struct thread_samples *samples);

/* Zero it first. It keeps nothing of the snapshots. */
struct stack_samples {
    uint64_t count;
    VECTOR(struct thread_samples *) threads;
    struct address_map by_thread;
    struct address_map codes; /* by the hash of their names */
    struct arena arena;
};

/* Adds the threads that a snapshot shows, except where their frames are damaged. */
MUST_CHECK bool stack_samples_add(struct stack_samples *samples,
                                  const struct stack_snapshot *snapshot);

/* Whether the thread has not run since its last sample. */
bool stack_samples_has_slept(const struct stack_samples *samples, const struct thread *thread);

/* Returns NULL for a thread that is in no sample. */
const struct thread_samples *stack_samples_of(const struct stack_samples *samples,
                                              const struct thread *thread);
void stack_samples_free(struct stack_samples *samples);
