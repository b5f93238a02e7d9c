/*
 * Keeps a process from changing while it is read, and lets it run on whatever becomes of us.
 * Threads that sleep are left asleep, so a pause can fail: whether one of them ran shows only at
 * its end.
 */
#pragma once

#include "target/internal.h"

struct pause_options {
    uint64_t expected_microseconds; /* how long it will last; the threads are observed to match */
    uint64_t limit_microseconds;    /* after which stopped threads run on; 0 for no limit */
};

/* Drops what was read before, and reads the threads and the mappings. */
MUST_CHECK bool pause_begin(struct target *target, struct pause_options options);

/* Resumes the process. False if a thread ran during the pause; the next one then holds them all. */
bool pause_end(struct target *target);
