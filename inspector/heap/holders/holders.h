/* Chooses the largest holders of memory, looking inside modules and other mere wrappers. */
#pragma once

#include "heap/groups/group.h"
#include "heap/holders/retention.h"
#include "heap/holders/shortest_paths.h"

enum {
    MAX_HOLDERS = 500
};

/* Lists the holders, largest first, with only their bytes set. Memory that no single object keeps
 * alive goes to holders that are `is_shared`. */
MUST_CHECK bool holders_choose(const struct retention *retention, holder_list *holders);

/* Does the same for one of several moments. `*smallest` starts at 0, and keeps the least size of a
 * holder while it can, since a holder that drops out would look like growth of shared memory. */
MUST_CHECK bool holders_choose_again(const struct retention *retention, uint64_t *smallest,
                                     holder_list *holders);

/* Finds the shortest path to each holder. */
MUST_CHECK bool holders_find_paths(const struct retention *retention, const holder_list *holders,
                                   struct shortest_paths *shortest);

/* Holders with their counts and types, and the paths to them. */
struct ranking {
    holder_list holders;
    group_list groups; /* what these retain has been taken out of the shared holders */
    struct shortest_paths shortest;
};

/* Ranks one object, or for NO_OBJECT the largest holders. ranking_free() zeroes `ranking`. */
MUST_CHECK bool ranking_make(const struct retention *retention, object_id id,
                             struct ranking *ranking);
void ranking_free(struct ranking *ranking);
