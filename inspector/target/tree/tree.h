/* A process and its descendants, as /proc lists them. No process is paused or read. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

#include <sys/types.h>

typedef VECTOR(struct tree_process *) tree_process_list;

struct tree_process {
    pid_t pid;
    pid_t parent;
    const char *name;    /* the kernel's, of at most 15 bytes */
    uint64_t start_tick; /* tells it from a later process with the same id */
    tree_process_list children;
    bool is_member; /* it is the root or one of its descendants */
    unsigned depth; /* of a member, below the root */
};

/* A zeroed tree is empty. */
struct process_tree {
    VECTOR(struct tree_process) all; /* every process that /proc shows, in order of id */
    tree_process_list members; /* each parent before its children, and those from the oldest on */
    struct arena arena;
};

/* The members never include the calling process. */
MUST_CHECK bool process_tree_read(pid_t root, struct process_tree *tree);
void process_tree_free(struct process_tree *tree);

/* Whether the process has exited or is exiting, at this moment. */
bool tree_process_has_exited(const struct tree_process *process);
