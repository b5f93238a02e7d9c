/* Groups objects and blocks by the line that allocated them, which tracemalloc has recorded. */
#pragma once

#include "heap/groups/group_dominators.h"
#include "heap/tracemalloc.h"

struct sites {
    struct membership *membership;
    struct tracemalloc tracemalloc;
    struct {
        _Alignas(CACHE_LINE) struct address_map by_traceback;
        struct arena arena;
    } workers[MAX_WORKERS];
};

/* Fails with ERROR_NOT_FOUND if tracemalloc has no traces. `sites` starts zeroed. */
MUST_CHECK bool group_by_site(struct membership *membership, struct sites *sites);
void sites_free(struct sites *sites);

/* Adds to each site the blocks that it allocated for an object which it does not retain, such as
 * the array of a list that it only appends to. */
MUST_CHECK bool sites_add_loose_blocks(struct sites *sites,
                                       const struct group_dominators *dominators);
