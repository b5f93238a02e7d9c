/* Orders objects by a derived column: all workers compute it, and only distinct values are sorted.
 */
#pragma once

#include "heap/query/derived.h"

struct group {
    struct sql_value value;
    uint32_t count;      /* of the objects that it was given */
    uint32_t end;        /* the index in `ids` after its last object; 0 if another took them over */
    struct group *other; /* the next with the same hash; once sorted, the first that is equal */
};

struct sorted_group {
    uint64_t key;
    struct group *group;
};

struct grouping {
    bool descends;
    object_id *ids;                     /* in the order of ORDER BY, and by id within a group */
    VECTOR(struct sorted_group) groups; /* in the same order */
    struct arena arenas[MAX_WORKERS];
};

/* `grouping` starts zeroed but for `descends`. grouping_free() zeroes it. */
MUST_CHECK bool grouping_make(struct query_state *state, const struct derived_column *column,
                              const id_list *ids, struct grouping *grouping);
void grouping_free(struct grouping *grouping);
