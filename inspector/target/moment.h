/*
 * A moment is a consistent view of a running process. Reading starts in the cheapest way. If that
 * proves insufficient, the moment is lost: reads fail with ERROR_CANCELLED, and the caller starts
 * over in a costlier way. Cores and hosts do not change while they are read, and need no moments.
 */
#pragma once

#include "target/target.h"

/* The caller's minimum. The target adds what a lost moment has shown to be needed. */
struct moment_needs {
    /* If false, pages are read on demand, in a pause that is shorter than a copy would take. */
    bool copy;
    /* If false, a copy leaves out large buffers, and fetches them later if they are unchanged. */
    bool whole_buffers;
};

/* Pauses or copies the process, and drops what was read before. */
MUST_CHECK bool target_begin_moment(struct target *target, struct moment_needs needs);

/* Resumes the process. Memory that is read later and was not copied is of a later moment. */
void target_end_moment(struct target *target);

/*
 * Resumes a paused process before slow work on files, once for each question. The moment is lost,
 * but what the work has loaded is kept, and the next moment is no costlier.
 */
void target_give_up_pause(struct target *target);

/* Whether a copy left out the address, so that reading it may lose the moment. */
bool target_left_out(const struct target *target, address_t address);

/* Whether the moment that has ended was lost, so that everything must be read again. */
bool target_lost_moment(const struct target *target);

/* Declares that the caller is about to write output and cannot start over. Fails if it must. */
MUST_CHECK bool target_commit_to_moment(struct target *target);

/* Declares that at least this many scattered bytes will be read. Loses the moment at once if a copy
 * would be the better way, and not only after they have used up the pause. */
MUST_CHECK bool target_expect_reads(struct target *target, uint64_t size);

/* Prepares for the next moment. For a new question, that is read in the cheapest way again. */
void target_reset_moment(struct target *target, bool is_new_question);

/* Makes the first try at a pause leave every sleeping thread alone. That is shorter, and fails more
 * often. */
void target_spare_sleepers(struct target *target, bool spares);

/* Returns the length of the longest pause since the last call, in microseconds. */
uint64_t target_take_longest_pause(struct target *target);

/* Returns a thread whose system call a pause has ended early since the last call, or 0. */
pid_t target_take_disturbed_thread(struct target *target);
