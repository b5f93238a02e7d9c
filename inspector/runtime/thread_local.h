/* A threading.local has no dict of its own, but one for each thread that has used it. */
#pragma once

#include "runtime/threads.h"

struct thread_dict {
    address_t dict;
    const struct thread *thread; /* NULL if that is not known */
};

struct thread_dicts {
    VECTOR(struct thread_dict) dicts;
    struct thread_list threads;
};

/* None for any other object. `found` starts zeroed. */
MUST_CHECK bool thread_dicts_find(struct python *python, struct object object,
                                  struct thread_dicts *found);
void thread_dicts_free(struct thread_dicts *found);
