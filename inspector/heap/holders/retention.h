/* Retained sizes: the bytes that would be freed with each object, and their types. */
#pragma once

#include "heap/graph/dominators.h"
#include "heap/graph/graph.h"

enum {
    LARGE_OBJECT = UINT16_MAX,
    SMALLEST_SHARED_SHARE = 20, /* a shared holder has at least 1/this of the heap */
};

struct large_object {
    uint64_t id;
    uint64_t bytes;
};

struct retention {
    const struct graph *graph;
    const struct sizer *sizer; /* only while the sizes are computed */
    struct dominators tree;
    uint64_t *bytes;                   /* by rank: the retained size */
    uint16_t *own_bytes;               /* by id, up to LARGE_OBJECT */
    VECTOR(struct large_object) large; /* by id: sizes from LARGE_OBJECT up */
};

struct sizer;

/* `sizer`, which may be NULL, is called once for each object. */
struct retention *retention_create(const struct graph *graph, const struct sizer *sizer);
void retention_destroy(struct retention *retention);

uint64_t retention_large_bytes(const struct retention *retention, object_id id);

static inline uint64_t retention_own_bytes(const struct retention *retention, object_id id)
{
    uint64_t bytes = retention->own_bytes[id];
    return bytes < LARGE_OBJECT ? bytes : retention_large_bytes(retention, id);
}

/* Returns the retained size of a node, or for NO_OBJECT of the whole graph. */
static inline uint64_t retention_of(const struct retention *retention, object_id id)
{
    return dominators_is_leaf(&retention->tree, id) ? retention_own_bytes(retention, id)
                                                    : retention->bytes[retention->tree.rank[id]];
}

/* Returns the bytes of all objects, and of the blocks that they hold. */
static inline uint64_t retention_of_objects(const struct retention *retention)
{
    const struct native *native = retention->graph->native;
    return retention->bytes[0] - (native->bytes - native->held_bytes);
}

struct holder {
    object_id id;   /* NO_OBJECT for the roots as a whole */
    bool is_shared; /* covers what lies under the object but under no other holder */
    uint64_t bytes;
    uint64_t inferred_bytes; /* the part that depends on inferred edges */
    uint64_t native_bytes;   /* the part in native blocks */
    uint64_t count;          /* of objects */
    tally_list types;
    tally_list native; /* see heap/native/tally.h */
};

typedef VECTOR(struct holder) holder_list;

void holder_free(struct holder *holder);
void holder_list_free(holder_list *holders);

/* Gives each holder, of at most 65,535, its count, bytes, types and native memory. A node goes to
 * the nearest that dominates it. A block that no object leads to goes to none, nor does a node that
 * is `left_out`, which is by id or NULL. */
MUST_CHECK bool retention_describe(const struct retention *retention, holder_list *holders,
                                   const bool *left_out);

/* Sets only the `inferred_bytes` and `native_bytes` of each holder. */
MUST_CHECK bool retention_measure_inferred(const struct retention *retention, holder_list *holders);

/* Drops the objects that go to a holder which is not `is_shared`. */
MUST_CHECK bool retention_keep_shared(const struct retention *retention, const holder_list *holders,
                                      id_list *objects);

/* Marks, by id, the objects and their blocks that go to no holder, or to one that `is_shared`. */
MUST_CHECK bool retention_mark_shared(const struct retention *retention, const holder_list *holders,
                                      bool *is_shared);
