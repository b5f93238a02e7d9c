/* Finds the paths that hold most of each saving, from its sample of objects. */
#pragma once

#include "heap/holders/merged_paths.h"
#include "heap/waste/savings.h"

/* The paths to the samples of several savings, which are searched for together. */
struct sample_paths {
    struct shortest_paths shortest;
    struct merged_paths merged;
};

/* Searches for the first `count` savings. `paths` starts zeroed. */
MUST_CHECK bool sample_paths_find(const struct graph *graph, const saving_list *savings,
                                  size_t count, struct sample_paths *paths);
void sample_paths_free(struct sample_paths *paths);

struct waste_path {
    struct route route;     /* to one example */
    struct text expression; /* the merged path, or a lone object's own */
    uint64_t bytes;         /* its part of the saving, as the sample estimates that */
};

typedef VECTOR(struct waste_path) waste_path_list;

/* Lists the path that holds most of a saving, then any others that hold a tenth of it. */
MUST_CHECK bool waste_paths_list(struct sample_paths *paths, const struct saving *saving,
                                 waste_path_list *list);
void waste_path_list_free(waste_path_list *list);
