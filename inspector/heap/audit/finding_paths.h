/* The paths from a root to the objects that an audit's findings name. */
#pragma once

#include "heap/audit/audit.h"
#include "heap/holders/shortest_paths.h"

enum {
    MAX_WITNESS_PATHS = 100 /* for each finding */
};

/* The path to an object. The struct starts zeroed, and `expression` stays empty without a path. */
struct object_path {
    struct text expression;
    struct text via;  /* the last step */
    address_t holder; /* where that step starts; 0 for a root */
    bool is_inferred;
};

/* Searches the graph for all paths that the functions below need. `shortest` starts zeroed. */
MUST_CHECK bool finding_paths_find(struct graph *graph, const struct audit *audit,
                                   struct shortest_paths *shortest);

MUST_CHECK bool finding_path_to_object(const struct shortest_paths *shortest, address_t address,
                                       struct object_path *path);
MUST_CHECK bool finding_path_through_witness(const struct shortest_paths *shortest,
                                             const struct witness *witness,
                                             struct object_path *path);

/* Takes the path to the finding's object, or else the one through its first witness. */
MUST_CHECK bool finding_path_to_faulty(const struct shortest_paths *shortest,
                                       const struct finding *finding, struct object_path *path);
void object_path_free(struct object_path *path);
