/* The path from a root to one object or block, with each step named. */
#pragma once

#include "heap/holders/reference_name.h"
#include "heap/holders/shortest_paths.h"

enum {
    MAX_ROUTE_STEPS = 1000 /* a longer route keeps this many, half from each end */
};

struct step {
    object_id id;
    address_t object;
    struct reference_name via; /* for the root, the name or else the address */
    bool is_inferred;
    uint64_t omitted;                 /* steps left out just before this one */
    const struct native_block *block; /* NULL for an object */
};

/* The best of the references from one object to another. */
struct link {
    address_t target;
    struct reference reference;
    struct child child;
    unsigned quality;
    uint64_t seen;    /* the references to the target so far */
    uint64_t rank;    /* by quality, and then the earlier the higher */
    uint64_t ceiling; /* if it is set, only a reference of a lower rank is taken */
};

/* Keeps the reference in the link if it is the best so far. */
void link_offer(struct link *link, const struct reference *reference);

/* A quicker way than route_find_link(), for a caller that makes routes through one holder often. */
struct link_finder {
    bool (*offer_links)(void *context, object_id holder, struct link *link);
    void *context;
};

struct route {
    struct root root;
    VECTOR(struct step) steps; /* root first; a __dict__ or a cell is not a step */
    bool is_inferred;          /* some step is inferred */
    struct link_finder finder; /* the caller may set this before the route is made */
    struct arena arena;
};

/* Finds the best reference. The caller sets the target in `link`, and zeroes the rest. */
MUST_CHECK bool route_find_link(const struct graph *graph, const struct heap_object *holder,
                                struct link *link);

/* Makes the route to an object that the shortest paths reach. `route` starts zeroed. */
MUST_CHECK bool route_make(const struct shortest_paths *shortest, object_id id,
                           struct route *route);

/* Makes the route to a node by a reference of `holder`, which the shortest paths reach. It passes
 * over the `skipped` best of those references. */
MUST_CHECK bool route_make_through(const struct shortest_paths *shortest, object_id holder,
                                   object_id id, unsigned skipped, struct route *route);

/* Makes the route that is just a root, whose node has this id. */
MUST_CHECK bool route_make_root(const struct graph *graph, struct root root, object_id id,
                                struct route *route);

/* Makes the route from an unreachable root back to itself. Without a cycle it has no steps. */
MUST_CHECK bool route_make_cycle(const struct shortest_paths *shortest, object_id root,
                                 struct route *route);
void route_free(struct route *route);

/* Whether the route is worth showing, and does not just repeat the kind of its root. */
static inline bool route_is_path(const struct route *route)
{
    return route->root.name || (route->root.kind <= ROOT_C && route->steps.count > 1);
}

/* Appends all steps of the route. */
void route_append_expression(const struct route *route, struct text *out);

/* Appends the route as a valid OBJECT, from the address after its last non-Python step. */
void route_append_operand(const struct route *route, struct text *out);
