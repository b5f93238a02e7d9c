/* One process of a tree, and what became of the command on it. */
#pragma once

#include "command/command_line.h"
#include "command/digest.h"
#include "target/tree/tree.h"

enum member_outcome {
    MEMBER_ANSWERED,
    MEMBER_NOT_PYTHON,
    MEMBER_EXITED,
    MEMBER_UNMATCHED, /* it lacks what the options ask for, such as a thread of some name */
    MEMBER_UNREADABLE,
};

struct tree_member {
    const struct tree_process *process;
    struct command_line command_line;
    enum member_outcome outcome;
    struct text message; /* why there is no answer */
    struct process_digest digest;

    /* Only a summary keeps its answers, since the overview comes before them. */
    struct text answer;
    const struct tree_member *shown_by; /* the first member that is like it, which may be itself */
};

typedef VECTOR(struct tree_member) tree_member_list;
