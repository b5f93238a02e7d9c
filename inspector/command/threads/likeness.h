/* Frames that say the same: recursion to fold, and stacks to group. */
#pragma once

#include "command/threads/picture.h"

/* Marks the middle of each long run of a repeating cycle. Its first turns and its last stay. */
void likeness_fold(frame_pictures *frames);

/* Whether the two would be shown alike, locals included. Those that would have the same hash. */
bool likeness_equal(const frame_pictures *one, const frame_pictures *other);
uint64_t likeness_hash(const frame_pictures *frames);
