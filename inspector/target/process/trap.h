/*
 * Stops a traced thread in the program's own code, where no system call can be under way.
 *
 * PTRACE_INTERRUPT acts on a call as a signal does. A trap is instead a perf event that fires only
 * in user mode, and then sends the thread a signal that it would ignore. The tracer sees that
 * signal as a stop. If the tracer is killed, the event is closed and the signal is ignored.
 */
#pragma once

#include "target/process/thread_status.h"

/* Returns a signal that the thread neither blocks nor handles, and ignores by default; or 0. */
int trap_choose_signal(const struct thread_status *status);

/*
 * These set a timer that fires as soon as the thread is in user mode, and a hardware breakpoint,
 * which writes nothing in the process. Each fires once, and returns a descriptor to close, or -1 if
 * the event is not available.
 */
int trap_set_timer(pid_t id, int signal);
int trap_set_breakpoint(pid_t id, int signal, address_t pc);
