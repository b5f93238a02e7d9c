/* Tells how two targets are related: whether they are of one process, and which is the earlier. */
#pragma once

#include "target/target.h"

enum kinship {
    KINSHIP_UNKNOWN,
    KINSHIP_SAME_PROCESS,
    KINSHIP_FORKED, /* two processes, from one start of a program */
    KINSHIP_UNRELATED,
};

struct relation {
    enum kinship kinship;
    bool is_reversed;   /* they are one process, and the second is the earlier */
    bool has_file_time; /* a time is that of a core's file, which a copy changes */
};

struct relation target_relation(struct target *first, struct target *second);
