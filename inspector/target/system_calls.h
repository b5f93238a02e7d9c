/* The system call in which a thread sleeps, in one form for every architecture and kind of target.
 */
#pragma once

#include "target/threads.h"

/* What the arguments of a call are. */
enum call_kind {
    CALL_NONE,
    CALL_OTHER,
    CALL_FUTEX, /* that waits: a word, the operation, the value, the timeout */
    CALL_SLEEP,
    CALL_READ, /* these three start with a descriptor */
    CALL_WRITE,
    CALL_DESCRIPTOR,
    CALL_FILE_LOCK, /* so does this */
    CALL_POLL,      /* an array and its length */
    CALL_SELECT,    /* the number of bits, and the sets for reading and for writing */
    CALL_OPEN,
    CALL_CHILD,
};

struct blocked_call {
    enum native_activity activity;
    enum call_kind kind;
    const char *name; /* NULL if the call is not known */
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
    bool has_timeout;
    address_t path; /* for CALL_OPEN */
    pid_t child;    /* for CALL_CHILD, as the target numbers it; 0 for any child */
};

/* Returns the call that the thread is in or is just leaving. Its kind is CALL_NONE if neither. */
struct blocked_call target_thread_call(struct target *target, const struct native_thread *thread);
