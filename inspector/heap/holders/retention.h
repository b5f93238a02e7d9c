/* What would be freed with each object, and the holders in which the memory gathers. */
#pragma once

#include "heap/graph/dominators.h"
#include "heap/graph/graph.h"

struct retention {
    const struct graph *graph;
    struct dominators tree;
    uint64_t *bytes;     /* by rank: of the object and of all that it dominates */
    uint16_t *own_bytes; /* by id, as far as the type goes */
};

struct retention *retention_create(const struct graph *graph);
void retention_destroy(struct retention *retention);

static inline uint64_t retention_of(const struct retention *retention, object_id id)
{
    return retention->bytes[retention->tree.rank[id]];
}

struct holder {
    object_id id;   /* NO_OBJECT for the roots as a whole */
    bool is_shared; /* it stands for what lies under it, but under none of the other holders */
    uint64_t bytes;
    uint64_t count;
    tally_list types;
};

typedef VECTOR(struct holder) holder_list;

void holder_list_free(holder_list *holders);

/* Gives each holder, of at most 65,535, its count, bytes and types. An object goes to the nearest
 * that dominates it. */
MUST_CHECK bool retention_describe(const struct retention *retention, holder_list *holders);
