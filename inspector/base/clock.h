/* A monotonic clock, for measuring elapsed time. */
#pragma once

#include "base/basics.h"

#include <time.h>

static inline uint64_t monotonic_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}
