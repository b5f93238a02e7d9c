/* Finds what a thread waits for from the word in memory on which it sleeps. */
#pragma once

#include "runtime/stack.h"
#include "runtime/waits/wait.h"
#include "target/system_calls.h"

struct futex_wait {
    struct wait wait;      /* without holders; of kind WAIT_NONE if nothing is recognised */
    uint64_t holder_ident; /* a pthread_t, or 0 */
    pid_t holder_id;       /* or else the system's id, or 0 */
    address_t key; /* the word that is waited on, or the one that the thread has parked for */
    bool is_over;  /* the thread has been woken, and has not run yet */
};

bool futex_is_gil(struct python *python, const struct thread *thread,
                  const struct blocked_call *call);

/* `frame` is the thread's innermost, or NULL. Details are allocated in `arena`. */
struct futex_wait futex_wait_find(struct python *python, const struct thread *thread,
                                  const struct frame *frame, const struct blocked_call *call,
                                  struct arena *arena);
