/* Finds what the threading module still knows of threads that no longer exist. */
#pragma once

#include "runtime/threads.h"
#include "runtime/waits/wait.h"

/* Describes the thread that had this ident. Its name is allocated in `arena`. */
struct who former_thread_find(struct python *python, const struct thread_list *threads,
                              uint64_t ident, struct arena *arena);

/* Whether a thread was still running when this process was forked from its parent. */
bool former_thread_was_lost_in_fork(struct python *python, const struct thread_list *threads);

/* Whether a thread that has ended is known to have had this ident too. */
bool former_thread_had_ident(struct python *python, const struct thread_list *threads,
                             uint64_t ident);
