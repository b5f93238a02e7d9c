/* The leak report: the objects in which memory gathers, below those that merely pass it on. */
#pragma once

#include "heap/holders/retention.h"
#include "heap/holders/shortest_paths.h"

enum {
    MAX_HOLDERS = 500
};

/* The largest first, with their bytes alone. Memory that no one object keeps alive makes holders
 * that are `is_shared`. */
MUST_CHECK bool holders_choose(const struct retention *retention, holder_list *holders);

/* Trails that reach each of them. */
MUST_CHECK bool holders_find_paths(const struct retention *retention, const holder_list *holders,
                                   struct shortest_paths *shortest);

/* Holders that have been described, and the trails to them. */
struct ranking {
    holder_list holders;
    struct shortest_paths shortest;
};

/* Of one object, or for NO_OBJECT of the largest holders. `ranking` starts zeroed, and ends so. */
MUST_CHECK bool ranking_make(const struct retention *retention, object_id id,
                             struct ranking *ranking);
void ranking_free(struct ranking *ranking);
