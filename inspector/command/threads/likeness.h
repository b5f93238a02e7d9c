/* Frames that say the same: recursion to fold, and stacks to group. */
#pragma once

#include "command/threads/picture.h"

/* Marks the middle of each long run of a repeating cycle. Its first turns and its last stay. */
void likeness_fold(frame_pictures *frames);

/* A thread's or a task's place among those that are shown as one. It starts zeroed. */
struct likeness {
    const void *owner;
    const frame_pictures *frames;
    uint64_t trait;
    struct likeness *next;
    struct likeness *last; /* of the group that this one leads */
    size_t follower_count;
    bool follows;
};

/* Puts it in the group with the same frames, locals and `trait`, or lets it lead a new one. */
MUST_CHECK bool likeness_join(struct address_map *groups, struct likeness *likeness);
