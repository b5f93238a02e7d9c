/*
 * The stacks of all threads, or of all tasks, at one moment. A snapshot holds the addresses of
 * values and never their text, so its size follows the number of frames.
 */
#pragma once

#include "runtime/stacks/frames.h"
#include "runtime/tasks.h"
#include "runtime/waits/wait.h"
#include "target/system_calls.h"

struct wait_rule;

struct stack_samples;

struct stack_options {
    uint64_t limit; /* of the owners or groups that will be shown */
    bool reads_locals;
    bool folds_recursion;
    bool groups_owners;
    bool puts_largest_first; /* of the groups */

    /* For threads: */
    bool reads_native_frames;
    bool reads_proc;                     /* the moment is the present, so /proc fits it */
    const struct stack_samples *samples; /* or NULL; only threads that did alike are grouped */
    bool is_next_sample;       /* threads that have not run since those samples are not read */
    const char *only_thread;   /* as thread_is_called() takes it, or NULL */
    pid_t signalled_thread_id; /* these two are what a debugger knows of a live process */
    int fatal_signal;

    /* For tasks: */
    const char *only_task;         /* as task_is_called() takes it, or NULL */
    unsigned skipped_kinds;        /* a bit for each `enum task_kind` */
    struct instance_finder finder; /* without one, no greenlets are found */
};

struct stack_exception {
    const char *type;      /* NULL if there is no exception, or if `value` is no object */
    address_t value;       /* 0 while only its type is known */
    bool is_bare_argument; /* `value` has not been made an instance of `type` yet */
    stack_frames traceback;
};

/* Addresses in the snapshot's arena. */
struct address_span {
    const address_t *items;
    size_t count;
};

/* Owners with the same frames, locals and key are shown as one group, under the first of them. */
struct stack_group {
    uint64_t key;
    bool is_refused; /* the owner is never grouped, as it has more to show */
    bool is_awaited; /* it holds something that several others wait for */
    size_t size;     /* 1 or more in the first of a group; 0 in the others */
    struct stack_owner *next;
    struct stack_owner *last; /* set in the first */
};

enum run_state {
    THREAD_IS_RUNNING,
    THREAD_IS_WAITING,
    THREAD_IS_WAITING_FOR_GIL,
    RUN_STATE_COUNT,
};

/* The descriptor or the child for which a thread waits in a system call. */
struct thread_call {
    enum call_kind kind; /* a poll of one descriptor counts as a read or a write */
    const char *name;
    int descriptor;
    const char *link; /* the descriptor's, as /proc has it; NULL if there is none */
    pid_t child;      /* 0 for any */
};

enum stack_owner_kind {
    STACK_OF_THREAD,
    STACK_OF_TASK,
};

struct stack_owner {
    enum stack_owner_kind kind;
    address_t address; /* of its task object or its thread state; 0 if it runs no Python */
    const char *name;  /* or NULL */
    bool is_running;
    bool is_left_out; /* the options do not select it, and it is read only as a party to waits */
    bool is_shown;    /* it is the first of its group, and within the limit */
    stack_frames frames;
    const char *damage; /* why frames are missing, or NULL */
    struct wait wait;
    struct deadlock *deadlock;     /* of which it is a member, or NULL */
    struct deadlock *stuck_behind; /* for which it waits without being a member, or NULL */
    struct stack_exception raised; /* the one propagating; in a task, the one that ended it */
    struct stack_exception handled;
    struct stack_group group;
    union {
        struct {
            const struct thread *state;
            int fatal_signal; /* that it took, or 0 */
            bool unwinding_ended_early;
            bool is_collecting;
            bool is_unchanged; /* since its last sample, so it is left out */
            enum run_state run_state;
            const struct thread_call *call; /* or NULL */
        } thread;
        struct {
            enum task_kind kind;
            enum future_state state;
            pid_t thread_id;                /* that is running it; 0 if that is not known */
            address_t future;               /* that will wake a task of asyncio, or 0 */
            address_t driven;               /* the greenlet whose frames are among its own, or 0 */
            struct stack_owner *driver;     /* the task for which this is that greenlet, or NULL */
            const struct wait_rule *rule;   /* that found its wait, or NULL */
            struct address_span gathered;   /* what it awaits through gather() or joinall() */
            struct address_span primitives; /* the locks and queues that it waits in */
            struct address_span entered;    /* what it is inside a `with` on */
            struct address_span groups;     /* the task groups that it is in, innermost first */
            size_t timed_group_count;       /* the first of those, that are inside its timeout */
            bool is_cancelled_in_time;      /* by the timeout of another task */
        } task;
    };
};

struct stack_snapshot {
    struct stack_options options;
    struct frame_reader reader; /* which has the first damage that was met */
    struct thread_list threads;
    VECTOR(struct stack_owner) owners; /* an owner that is not shown may lack its frames and wait */
    VECTOR(struct stack_owner *) listed; /* the first of each group, in the order of the list */
    VECTOR(struct deadlock *) deadlocks;
    bool knows_collector;      /* so each thread's `is_collecting` is valid */
    size_t other_thread_count; /* that Python does not know, and that are left out */
    struct address_map tasks;  /* to their owners */
};

/* Each function fills a snapshot whose options and reader are set, and whose rest is zeroed. */

/* The thread that took a fatal signal comes first, then the others from the oldest on. */
MUST_CHECK bool stack_snapshot_read_threads(struct stack_snapshot *snapshot);

/* Running tasks come first, then those that wait, then those that are done; each by name. */
MUST_CHECK bool stack_snapshot_read_tasks(struct stack_snapshot *snapshot);
void stack_snapshot_free(struct stack_snapshot *snapshot);

/* Returns the owner as a party to a wait. The owners must not move afterwards. */
struct who stack_owner_who(struct stack_owner *owner);

/* Returns the frame that asked to wait, or NULL. */
const struct stack_frame *stack_owner_waiting_frame(const struct stack_owner *owner);

/* Finds the source text of the shown owners' frames. Only files are read, not the target. */
MUST_CHECK bool stack_snapshot_find_sources(struct stack_snapshot *snapshot);
