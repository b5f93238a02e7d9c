/* Finds the dicts of a threading.local, which has one for each thread that has used it. */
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

/* Fills in `found`, which starts zeroed. It stays empty unless the object is a threading.local. */
MUST_CHECK bool thread_dicts_find(struct python *python, struct object object,
                                  struct thread_dicts *found);
void thread_dicts_free(struct thread_dicts *found);
