/* Finds the closest match for a mistyped name, for "did you mean" messages. */
#pragma once

#include "base/basics.h"

enum {
    NEAREST_MAX_LENGTH = 96
};

/* Set `wanted` and zero the rest, offer every candidate, then read `name`. */
struct nearest {
    const char *wanted;
    char name[NEAREST_MAX_LENGTH + 1]; /* "" while nothing is near enough to suggest */
    unsigned distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
