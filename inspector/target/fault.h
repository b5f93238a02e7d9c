/* Finds where a signal first interrupted a thread, and what the faulting instruction touched. */
#pragma once

#include "target/threads.h"

#include <signal.h>

enum fault_access {
    ACCESS_UNKNOWN,
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_EXECUTE,
};

struct fault {
    size_t frame;         /* the one that was interrupted; those before it are a handler's */
    bool is_instructions; /* an instruction caused the signal; if not, someone sent it */
    bool has_address;
    address_t address;
    enum fault_access access;
    uint64_t registers[NATIVE_THREAD_REGISTERS]; /* in no fixed order */
};

/* A general protection fault, as for a pointer with its top bits set, tells no address. */
static inline bool signal_has_address(int signal, int code)
{
    return code > 0 && code != SI_KERNEL && (signal == SIGSEGV || signal == SIGBUS);
}

/*
 * A handler such as faulthandler's raises its signal again, and a core then records only that. The
 * first signal's registers are still on the stack, where the kernel saved them for the handler.
 */
void fault_find(struct target *target, const struct native_thread *thread,
                const struct native_stack *stack, struct fault *fault);
