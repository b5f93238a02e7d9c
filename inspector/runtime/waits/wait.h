/* What a thread, a task or a greenlet waits for, and who can end that wait. */
#pragma once

#include "base/basics.h"

struct stack_owner;

enum who_kind {
    WHO_THREAD,
    WHO_TASK,
    WHO_PROCESS,
};

/* Whether a holder still exists, and if not, why. */
enum who_fate {
    WHO_EXISTS,
    WHO_HAS_ENDED,    /* or is gone for a reason that is not known */
    WHO_LOST_IN_FORK, /* a thread of the parent process */
};

/* A party to a wait. It need not have a stack in the snapshot. */
struct who {
    enum who_kind kind;
    uint64_t id;      /* the system's id, or a task's address; 0 if that is not known */
    const char *name; /* or NULL */
    enum who_fate fate;
    struct stack_owner *owner; /* NULL if the snapshot does not have it */
};

/* wait.c has the name and the phrases of each kind. */
enum wait_kind {
    WAIT_NONE,
    WAIT_LOCK,
    WAIT_CONDITION,
    WAIT_EVENT,
    WAIT_SEMAPHORE,
    WAIT_BARRIER,
    WAIT_QUEUE_GET,
    WAIT_QUEUE_PUT,
    WAIT_QUEUE_JOIN,
    WAIT_THREAD, /* for its end */
    WAIT_TASK,   /* for its end */
    WAIT_FUTURE,
    WAIT_FUTURES, /* the object is a set of them */
    WAIT_WORK,    /* an idle worker of a pool */
    WAIT_IMPORT,
    WAIT_FILE_BUFFER, /* the lock of a buffered file */
    WAIT_GIL,
    WAIT_SLEEP,
    WAIT_CHILD,
    WAIT_SYSTEM_CALL,
    WAIT_POOL,       /* for a place in a pool of greenlets */
    WAIT_CONNECTION, /* from a pool of connections to a database */
    WAIT_IO,         /* a task whose event loop watches a descriptor for it */
};

/* Who can end a wait. The search for deadlocks follows only the last two. */
enum wait_ending {
    ENDED_BY_ANYONE,      /* someone who is no holder may end it too, or that is not known */
    ENDED_BY_ALL_HOLDERS, /* a lock, a join, gather() */
    ENDED_BY_ANY_HOLDER,  /* a semaphore whose units are all accounted for, a pool's workers */
};

/* A zeroed wait is none. Its strings and its holders live in the snapshot's arena. */
struct wait {
    enum wait_kind kind;
    address_t object;       /* that is waited for, or 0 */
    const char *expression; /* a path to the object, or NULL */
    const char *detail;     /* "2 unfinished items", "read() on pipe:[4711]"; or NULL */
    bool has_timeout;       /* set it also where a timeout cannot be ruled out */
    enum wait_ending ending;
    const struct who *holders; /* several waits may share them */
    size_t holder_count;
    bool is_abandoned; /* the holder is not known, but nobody is left who could be it */
    size_t level; /* of the frame that asked to wait, outside the library that implements that */

    /* waits_resolve() sets these two. */
    const char *type; /* of the object */
    bool is_shared;   /* another owner waits for the same object */
};

/* The words for a kind of wait. */
struct wait_words {
    const char *name;    /* in JSON */
    const char *awaited; /* comes between "waits for" and the object */
    const char *held;    /* comes before the holders */
};

const struct wait_words *wait_words_of(enum wait_kind kind);

/* Whether only the holders can end the wait. */
static inline bool wait_is_binding(const struct wait *wait)
{
    return wait->ending != ENDED_BY_ANYONE && wait->holder_count && !wait->has_timeout;
}

enum deadlock_kind {
    DEADLOCK_CYCLE,
    DEADLOCK_HOLDER_GONE,
};

struct deadlock {
    enum deadlock_kind kind;
    /* Those in the cycle, in its order; or those who wait for the object of a holder that is gone.
     */
    struct stack_owner **members;
    size_t member_count;
    struct stack_owner **stuck; /* the others that wait for a member, directly or not */
    size_t stuck_count;
};
