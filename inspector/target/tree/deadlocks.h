/* Finds processes that wait only for one another. */
#pragma once

#include "target/tree/waits.h"

struct process_deadlock {
    tree_process_list members; /* in the order of the tree */
    tree_process_list stuck;   /* the others that wait for a member, directly or not */
};

typedef VECTOR(struct process_deadlock) process_deadlock_list;

/* Fills `waits`, whose tree is set, and the empty list. */
MUST_CHECK bool process_deadlocks_find(struct process_waits *waits, process_deadlock_list *found);
void process_deadlocks_free(process_deadlock_list *deadlocks);
