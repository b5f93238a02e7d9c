/* A group of objects, and the memory that would be freed if all its members were gone. */
#pragma once

#include "heap/tally.h"

enum group_kind {
    GROUP_TYPE,   /* the instances of a class */
    GROUP_MODULE, /* a package's modules, classes, functions, frames and instances */
    GROUP_TASK,   /* the threads, or the tasks, that are at one line */
    GROUP_SITE,   /* the objects that tracemalloc traces to one line */
    GROUP_GARBAGE,
};

/* What some nodes of the graph add up to. */
struct group_total {
    uint64_t bytes;
    uint64_t inferred_bytes; /* the part to which every path has an inferred step */
    uint64_t native_bytes;
    uint64_t objects;
    tally_list types;
    tally_list native; /* see heap/native/tally.h */
};

static inline void group_total_free(struct group_total *total)
{
    vector_free(&total->types);
    vector_free(&total->native);
}

struct node_group {
    enum group_kind kind;
    const char *name;   /* lives as long as the heap does */
    const char *member; /* what `count` counts, in the singular: "instance", "thread" */
    uint64_t count;
    struct group_total retained;
    uint64_t traced_bytes; /* a site's two figures, as tracemalloc's statistics have them */
    uint64_t traced_blocks;
    uint64_t allocated; /* a site's traced bytes, and the untraced native memory of its objects */

    uint32_t index;  /* among the groups of its struct membership */
    bool is_generic; /* every program has such members, so they do not explain memory */
};

typedef VECTOR(struct node_group) group_list;

static inline void group_list_free(group_list *groups)
{
    vector_for_each (group, groups)
        group_total_free(&group->retained);
    vector_free(groups);
}
