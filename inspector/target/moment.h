/*
 * One moment of a running process. Reading starts in the cheapest way, which may turn out not to
 * serve. Reads then fail with ERROR_CANCELLED, and the caller starts over in a way that will.
 * Cores and hosts stand still by themselves, and need none of this.
 */
#pragma once

#include "target/target.h"

/* A moment that was lost may have shown that more is needed than the caller knew. */
struct moment_needs {
    /* Else pages are read as they are needed, in a pause that ends before a copy would be done. */
    bool copy;
    /* Else a copy leaves out large buffers, and fetches them later if they have not changed. */
    bool whole_buffers;
};

/* Drops what was read before. */
MUST_CHECK bool target_begin_moment(struct target *target, struct moment_needs needs);

/* Lets the process run on. Memory that is read later and was not copied is of a later moment. */
void target_end_moment(struct target *target);

/* After that: whether the moment did not hold, so that all that was read must be read again. */
bool target_lost_moment(const struct target *target);

/* For a caller that is about to give out part of its answer, and so can no longer start over. */
MUST_CHECK bool target_commit_to_moment(struct target *target);

/* Lets the next moment begin after a lost one. With `is_new_question`, in the cheapest way again.
 */
void target_reset_moment(struct target *target, bool is_new_question);

/* A thread whose system call ended early through a pause since this was last asked; else 0. */
pid_t target_take_disturbed_thread(struct target *target);
