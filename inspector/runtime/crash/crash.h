/* Explains the signal that ended a process, or at which a debugger has stopped it. */
#pragma once

#include "runtime/crash/overflow.h"
#include "runtime/stacks/snapshot.h"

enum crash_kind {
    CRASH_NONE, /* there is no signal, or another process sent it */
    CRASH_NULL_POINTER,
    CRASH_BAD_ADDRESS,
    CRASH_STACK_OVERFLOW,
    CRASH_MAPPED_FILE, /* SIGBUS: the file does not have the page */
    CRASH_INSTRUCTION, /* an illegal one, a trap, or a division by zero */
    CRASH_ABORT,
    CRASH_LIMIT,      /* of processor time or file size, or a filter of system calls */
    CRASH_OWN_SIGNAL, /* the process sent it to itself */
};

enum abort_source {
    ABORT_UNEXPLAINED,
    ABORT_BY_LIBC, /* one of its checks, or assert() */
    ABORT_BY_FATAL_ERROR,
    ABORT_BY_TERMINATE,
};

struct crash {
    enum crash_kind kind;
    int signal; /* or 0; with CRASH_NONE, the one that was sent */
    const struct stack_owner *thread;
    struct fault fault;
    const struct region *region; /* that has the fault's address, or NULL */

    /* The frames that locate the crash, innermost first: a few of C, and then of Python. Those of
     * a signal's handler and of abort() are left out. */
    frame_references frames;
    bool is_in_interpreter; /* and not in code that it has called */

    enum abort_source abort_source;
    struct text message; /* of an abort; the target's data */
    bool message_is_inferred;
    struct text exception_type; /* of C++; empty if the thread had none when it aborted */
    struct text exception_message;

    struct recursion recursion; /* after an overflow */
    uint64_t stack_bytes;

    bool lacks_gil;           /* the thread has called the C API without it */
    const char *api_function; /* which it called; NULL if that has no name */
    bool is_finalizing;
    address_list words; /* the registers, and the innermost frames' part of the stack */

    struct stack_snapshot snapshot;
};

/* Of the options only the signal counts. `crash` starts zeroed, and must be freed after a failure
 * too. */
MUST_CHECK bool crash_explain(struct python *python, struct stack_options options,
                              struct crash *crash);
void crash_free(struct crash *crash);

/* Whether the code that crashed was working on the object at this address. */
bool crash_involves(const struct crash *crash, address_t object);
