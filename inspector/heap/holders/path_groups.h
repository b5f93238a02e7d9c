/* Groups many objects by the text of their merged paths, for the rows of a report. */
#pragma once

#include "heap/holders/route.h"

struct path_group {
    struct route route;  /* to one example */
    struct text pattern; /* the merged path */
    struct text exact;   /* the example's own path, if it is short and the only one */
    uint32_t count;
};

struct path_groups {
    VECTOR(struct path_group) all; /* the largest first */
    uint32_t others;               /* objects on paths too rare to be named */
};

/* Objects that have no path are grouped by the kind of their root. `groups` starts zeroed. */
MUST_CHECK bool path_groups_make(const struct shortest_paths *shortest, const id_list *wanted,
                                 struct path_groups *groups);
void path_groups_free(struct path_groups *groups);

static inline const struct text *path_group_expression(const struct path_group *group)
{
    return group->exact.length ? &group->exact : &group->pattern;
}
