/* Reads a thread's state and system call from /proc, and says what a stop would do to that call. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum {
    SYSTEM_CALL_ARGUMENTS = 6
};

struct system_call {
    long number; /* -1 for a thread that sleeps outside any call, as in a page fault */
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
};

enum thread_activity {
    THREAD_DEAD,
    THREAD_RUNNING, /* in the program or in the kernel, or waiting for a processor */
    THREAD_ASLEEP,
    THREAD_STOPPED, /* by a signal or by a tracer */
};

struct thread_status {
    enum thread_activity activity;
    pid_t inner_id; /* in its own PID namespace */
    uint64_t voluntary_switches;
    uint64_t switches;        /* how often it has left a processor, for any reason */
    uint64_t claimed_signals; /* those that it blocks or has a handler for; bit 0 is signal 1 */

    /* Known only for a thread that is asleep or stopped. */
    struct system_call call;
    address_t sp;
    address_t pc;
    uint64_t writes;        /* write() calls completed, if it is in one; else UINT64_MAX */
    uint64_t bytes_written; /* by those calls */
};

struct thread_status thread_status_read(pid_t id);

/* Whether the thread has run none of the program's code since `before` was read. */
bool thread_stayed_in_kernel(pid_t id, const struct thread_status *before);

/* Whether the write() in which the thread slept has since returned with only part of its bytes. */
bool thread_ended_write_early(pid_t id, const struct thread_status *before);

/* Returns the thread's processor time as of the last timer tick, or UINT64_MAX if not known. */
uint64_t thread_cpu_microseconds(pid_t id);

/* What a ptrace stop, like any signal, does to a call in which a thread sleeps. See signal(7). */
enum interruption {
    INTERRUPTION_RESTARTS, /* the kernel restarts the call, and the program notices nothing */
    INTERRUPTION_FAILS,    /* the call may fail with EINTR, having done nothing */
    INTERRUPTION_SHORTENS, /* the call may return with part of its work done, or is unknown */
};

enum interruption system_call_interruption(const struct system_call *call);

/* Whether the call has replaced the thread's signal mask until it returns. */
bool system_call_replaces_mask(const struct system_call *call);

/*
 * Whether a blocking transfer that gave this result has moved fewer bytes than it was asked to.
 * Unless it is a plain write(), the thread must not have run since.
 */
bool system_call_fell_short(pid_t id, const struct system_call *call, int64_t result);
