/* What `stack` and `tasks` do alike with a list of frames. */
#pragma once

#include "command/threads/picture.h"
#include "runtime/stack.h"

#define FRAME_OPTIONS                                                                      \
    {.name = "locals", .help = "add each frame's arguments and variables", .letter = 'l'}, \
        {.name = "full", .help = "do not cut the values"},                                 \
    {                                                                                      \
        .name = "all", .help = "do not fold recursion or group what is alike"              \
    }

/* An album with the budget that the options ask for. */
struct album frames_album(struct request *request);
bool frames_show_all(const struct request *request);

/* Innermost first, and finished. The traceback may be 0. */
MUST_CHECK bool frames_take_traceback(struct album *album, address_t traceback,
                                      frame_pictures *pictures);

/* Folds, then takes the locals of those that stay from `frames`, by level; NULL takes none. */
MUST_CHECK bool frames_finish(struct album *album, const frame_list *frames,
                              frame_pictures *pictures);
MUST_CHECK bool frames_find_sources(struct album *album, frame_pictures *pictures);
