/* Divides some of the graph's nodes and roots among groups. Each belongs to one group at most. */
#pragma once

#include "heap/graph/graph.h"
#include "heap/groups/group.h"

/* Every table of groups starts with these, which have no members. */
enum {
    NO_GROUP,
    INFERRED_GROUP, /* retains what only paths with an inferred step reach */
    GARBAGE_GROUP,  /* retains what the next collection frees */
    FIRST_GROUP,
};

struct membership {
    const struct graph *graph;
    VECTOR(struct node_group *) groups; /* by index */
    uint32_t *by_id;
    root_list roots;   /* the graph's, and then the operands of running frames */
    uint32_t *by_root; /* in the order of `roots` */

    id_list exempt; /* nodes that count as roots, so that no group retains them */

    struct address_map by_key;
    struct address_map known[MAX_WORKERS]; /* each worker's results of membership_find() */
    struct arena arena;
};

/* `membership` starts zeroed. */
MUST_CHECK bool membership_start(struct membership *membership, const struct graph *graph);
void membership_free(struct membership *membership);

/* Returns the group with this key, which starts as a copy of `model`; NULL on failure. Several
 * workers may call this at once. */
struct node_group *membership_add(struct membership *membership, uint64_t key,
                                  struct node_group model);

/* Adds a group whose key is its name, and keeps the name in the worker's arena. */
struct node_group *membership_add_named(struct membership *membership, struct worker *worker,
                                        const struct text *name, struct node_group model);

/* Returns the group for a class or the like, which may be that of NO_GROUP; NULL on failure. */
typedef struct node_group *group_finder(struct membership *membership, struct worker *worker,
                                        address_t address);

/* Calls `find` only once for each address on each worker. */
static inline struct node_group *membership_find(struct membership *membership,
                                                 struct worker *worker, address_t address,
                                                 group_finder *find)
{
    struct address_map *known = &membership->known[worker->index];
    struct node_group *group = address_map_get(known, address);
    if (group)
        return group;
    group = find(membership, worker, address);
    return group && address_map_put(known, address, group) ? group : NULL;
}

/* Appends the group, and moves its total there. */
MUST_CHECK bool membership_hand_over(struct node_group *group, group_list *groups);

/* Sets each group's `count` to the number of its nodes, up to this id. */
void membership_count_members(struct membership *membership, object_id last);
