/* The threads of a target as the kernel knows them, and their native stacks. */
#pragma once

#include "target/process/thread_status.h"
#include "target/target.h"

enum {
    NATIVE_THREAD_REGISTERS = 34,  /* on aarch64; x86-64 has 27 */
    MAX_FLOAT_REGISTER_BYTES = 528 /* of NT_PRFPREG on aarch64; x86-64 has 512 */
};

enum native_activity {
    NATIVE_UNDECIDED, /* only the registers tell */
    NATIVE_RUNNING,
    NATIVE_IN_CALL,
    NATIVE_LEAVING_CALL, /* the call has ended, and no instruction has run since */
    NATIVE_IN_KERNEL,    /* asleep outside any call, as in a page fault */
};

enum {
    UNKNOWN_CALL = -1
};

struct native_thread {
    pid_t id;       /* as the target sees it; gcore records only the id that it saw itself */
    pid_t outer_id; /* as we see it, which differs for a process in a container */
    bool took_fatal_signal;
    bool crashed;       /* it faulted or aborted, and was not just sent a signal */
    bool has_registers; /* a thread that was not stopped has `pc`, `sp` and its call's arguments */
    enum native_activity activity; /* read these two through target_thread_call() */
    int64_t call_number;
    uint64_t sleep_count;    /* how often it has left a processor, if it was left asleep; else 0 */
    uint64_t saved_cpu_time; /* in microseconds, if a core has it; else 0 */
    address_t pc;
    address_t sp;
    address_t thread_pointer; /* fs_base or tpidr_el0; 0 if it was not recorded */
    uint64_t registers[NATIVE_THREAD_REGISTERS]; /* in the kernel's order; 0 if unknown */
    uint8_t float_registers[MAX_FLOAT_REGISTER_BYTES];
    size_t float_size;
};

/*
 * The threads of a core (the signalled one first), of a process at its last pause, or of a host's
 * core or local process. Each is valid until the target is paused, forgotten or destroyed.
 */
size_t target_thread_count(const struct target *target);
const struct native_thread *target_thread(const struct target *target, size_t index);

/* Finds the processor time that the thread has used; for a process, up to now. False if not known.
 */
bool target_thread_cpu(const struct target *target, const struct native_thread *thread,
                       uint64_t *microseconds);

/* Returns the thread for which pthread_self() gives this value, or NULL. */
const struct native_thread *target_find_pthread(struct target *target, uint64_t pthread);

/* Whether the thread with this thread pointer is the one with this pthread_t. */
bool target_is_pthread(const struct target *target, address_t thread_pointer, uint64_t pthread);

struct native_frame {
    address_t pc;
    address_t call_site; /* inside the instruction being run: look symbols and lines up with this */
    address_t sp;        /* the frame's own variables lie from here up to its caller's `sp` */
};

/* Registers of a thread that was not stopped, as far as its stack proves them; else 0. */
struct recovered_registers {
    uint64_t frame_pointer;
    uint64_t link;
};

/* A thread's C frames, the innermost first. */
struct native_stack {
    struct native_frame *frames; /* the caller frees them */
    size_t count;
    bool complete; /* false if unwinding stopped before the thread's first function */
    struct recovered_registers recovered;
};

static inline void native_stack_free(struct native_stack *stack)
{
    free(stack->frames);
}

enum {
    NATIVE_STACK_MAX_FRAMES = 1 << 20
};

/*
 * Unwinds a thread of a core, a host, or a paused or captured process. Not thread-safe. For a
 * thread that has only `pc` and `sp`, the result has the frames that can be proved.
 */
MUST_CHECK bool target_unwind(struct target *target, const struct native_thread *thread,
                              struct native_stack *stack);

/* These are for the files of the target layer. */
void thread_set_sleeping(struct native_thread *thread, unsigned machine,
                         const struct thread_status *status);
void thread_set_recovered(struct native_thread *thread, unsigned machine,
                          struct recovered_registers recovered);
size_t register_count(unsigned machine);
bool signal_is_crash(int signal, int code);
void thread_get_arguments(const struct native_thread *thread, unsigned machine,
                          uint64_t arguments[static SYSTEM_CALL_ARGUMENTS]);

/* Returns the thread's activity, and gives the number of its call. */
enum native_activity thread_get_activity(const struct native_thread *thread, struct target *target,
                                         int64_t *call_number);
void thread_set_registers(struct native_thread *thread, unsigned machine, const void *registers);
