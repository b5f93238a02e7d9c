/*
 * Keeps a process from changing while it is read. The process resumes even if obhead is killed.
 * Sleeping threads are left asleep, so a pause can fail: only its end shows whether one has run.
 */
#pragma once

#include "target/internal.h"

struct pause_options {
    uint64_t expected_microseconds; /* how long it will last; the threads are observed to match */
    uint64_t limit_microseconds;    /* after which stopped threads resume; 0 for no limit */
};

/* Pauses the process, drops what was read before, and reads the threads and the mappings. */
MUST_CHECK bool pause_begin(struct target *target, struct pause_options options);

/* Resumes the process. False if a thread ran during the pause; the next one then holds them all. */
bool pause_end(struct target *target);
