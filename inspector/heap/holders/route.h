/* The path from a root to one object, with each step named. */
#pragma once

#include "heap/holders/reference_name.h"
#include "heap/holders/shortest_paths.h"

enum {
    MAX_ROUTE_STEPS = 1000 /* a longer route keeps this many, half from each end */
};

struct step {
    object_id id;
    address_t object;
    struct reference_name via; /* for the root, its name or else its address */
    bool is_inferred;
    uint64_t omitted; /* steps left out just before this one */
};

struct route {
    struct root root;
    VECTOR(struct step) steps; /* root first; a __dict__ or a variable's cell is none */
    bool is_inferred;          /* some step is */
    struct arena arena;
};

/* The best of the references from one object to another. */
struct link {
    address_t target;
    struct reference reference;
    struct child child;
    unsigned merit;
};

/* `link` starts with its target alone. */
MUST_CHECK bool route_find_link(struct heap *heap, const struct heap_object *holder,
                                struct link *link);

/* For an object that the trails have reached. `route` starts zeroed. */
MUST_CHECK bool route_make(const struct shortest_paths *shortest, object_id id,
                           struct route *route);

/* From a root that no other root reaches back to itself. It has no steps if there is no cycle. */
MUST_CHECK bool route_make_cycle(const struct shortest_paths *shortest, object_id root,
                                 struct route *route);
void route_free(struct route *route);

/* Whether it says more than the kind of its root does. */
static inline bool route_is_path(const struct route *route)
{
    return route->root.name || (route->root.kind <= ROOT_C && route->steps.count > 1);
}

/* All its steps in a row. */
void route_append_expression(const struct route *route, struct text *out);

/* The same, but from the address after the last step that Python cannot spell: always an OBJECT. */
void route_append_operand(const struct route *route, struct text *out);
