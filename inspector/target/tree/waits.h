/*
 * Who waits for whom in a tree of processes, from /proc alone: Python or not, and with no pause.
 * A process is the unit, because any of its threads may read a pipe, write to it, or exit.
 */
#pragma once

#include "target/process/thread_status.h"
#include "target/tree/tree.h"

enum process_wait_kind {
    PROCESS_WAITS_FOR_CHILD,
    PROCESS_WAITS_TO_WRITE, /* to a pipe that is full */
    PROCESS_WAITS_TO_READ,  /* from a pipe that is empty */
    PROCESS_WAITS_FOR_SEMAPHORE,
    PROCESS_WAIT_KIND_COUNT,
};

/* A thread that polls several pipes has a wait for each. */
struct process_wait {
    const struct tree_process *process;
    pid_t thread; /* as the process numbers it */
    bool is_main_thread;
    enum process_wait_kind kind;
    bool has_timeout;
    uint64_t object; /* the inode of the pipe or the semaphore; or the child, and 0 for any */
    tree_process_list holders; /* any of them can end the wait; it may be one of them itself */
};

struct sleeping_thread {
    pid_t id;
    uint64_t switches;
};

/* What the threads of one process have in common. */
struct process_state {
    bool is_blocked; /* no thread will run unless a holder of one of its waits acts, or a signal */
    bool is_opaque;  /* its descriptors cannot be listed, so it may hold any pipe */
    uint64_t caught_signals;                /* bit 0 is signal 1 */
    VECTOR(struct sleeping_thread) threads; /* all of them, if it is blocked */
};

/* Set `tree`, and zero the rest. */
struct process_waits {
    const struct process_tree *tree;
    struct process_state *states; /* one for each of `tree->all` */
    VECTOR(struct process_wait) all;
};

static inline size_t process_waits_index(const struct process_waits *waits,
                                         const struct tree_process *process)
{
    return (size_t)(process - waits->tree->all.items);
}

/* Finds the waits of the members, and the holders that are members too. */
MUST_CHECK bool process_waits_find(struct process_waits *waits);

/* Adds the holders outside the tree, which takes a look at every descriptor of the machine. */
MUST_CHECK bool process_waits_add_outsiders(struct process_waits *waits);

/* Clears `is_blocked` of each process that has run since its waits were found. */
void process_waits_confirm(struct process_waits *waits);
void process_waits_free(struct process_waits *waits);
