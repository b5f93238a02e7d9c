/* Keeps one thread from running the program, in the way that disturbs it least. */
#pragma once

#include "target/internal.h"
#include "target/process/thread_status.h"

enum tracee_state {
    TRACEE_UNSETTLED,   /* the thread may still run the program */
    TRACEE_INTERRUPTED, /* told to stop, but not stopped yet */
    TRACEE_STOPPED,
    TRACEE_TRAPPED, /* asleep, with a breakpoint where its call returns */
    TRACEE_WATCHED, /* asleep and left alone, so whether it ran must be checked afterwards */
    TRACEE_DEAD,
};

struct tracee {
    pid_t id;
    enum tracee_state state;
    struct thread_status first_status;
    struct thread_status status; /* as last read */
    bool wakes_often;            /* it has been seen to run, so it is unlikely to stay asleep */

    bool is_seized;
    bool was_interrupted;
    int trap_signal;
    int timer;      /* the descriptor of a timer trap, or -1 */
    int breakpoint; /* the descriptor of a breakpoint trap, or -1 */
    address_t breakpoint_pc;
    uint64_t cpu_at_last_sleep; /* in microseconds */
    int signal;                 /* the signal that was being delivered when it stopped */
};

struct tracee tracee_create(pid_t id);

/* Whether a thread that has to sleep through a pause is better held than watched. */
bool tracee_is_worth_holding(const struct tracee *tracee);

enum tracee_policy {
    POLICY_WATCH,     /* a sleeping thread is left alone */
    POLICY_HOLD,      /* it is trapped; failing that, interrupted if that does no harm */
    POLICY_INTERRUPT, /* it is interrupted if that does no harm, which takes no descriptor */
};

/* Advances the state of an unsettled or interrupted thread. False, with errno, if ptrace fails. */
MUST_CHECK bool tracee_settle(struct tracee *tracee, enum tracee_policy policy);

/* Whether the stop ended the stopped thread's system call early. */
bool tracee_call_was_cut(const struct tracee *tracee);

/* Closes the traps, and updates the state if the thread has stopped since it was settled. */
void tracee_remove_traps(struct tracee *tracee);

/* Resumes a stopped thread. A thread that never stopped stays attached until the tracer ends. */
void tracee_detach(struct tracee *tracee);
