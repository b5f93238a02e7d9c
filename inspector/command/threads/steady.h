/* Reading a process that may have been paused halfway through a change. */
#pragma once

#include "command/threads/picture.h"

struct steady_reader {
    bool (*read)(struct album *album, void *result);
    void (*discard)(void *result); /* leaves it zeroed */
    void *result;
};

/*
 * Reads into the album. While that meets damage in a process, lets it run for a moment and starts
 * again, a few times. Then resumes it, and makes the report incomplete if the damage stayed.
 */
MUST_CHECK bool steady_read(struct album *album, struct steady_reader reader);
