/*
 * Every owner with a binding wait starts out as a candidate. A candidate is dropped once its wait
 * can end although all the remaining candidates of its strongly connected component stand still.
 * When no more can be dropped, each component is a deadlock that needs no other to explain it.
 */
#include "runtime/waits/deadlocks.h"

struct node {
    struct stack_owner *owner;
    bool is_candidate;
    VECTOR(struct node *) waiters; /* once for each binding wait that names this owner */
    size_t stuck_holders;          /* of its own wait, while marks are spread */

    /* For Tarjan's algorithm: */
    size_t index; /* from 1; 0 before the visit */
    size_t lowest;
    size_t next_holder;
    struct node *caller;
    struct node *below;     /* on the stack of nodes that have no component yet */
    struct node *component; /* its first node */
    size_t size;            /* of the component, in its first node */
};

struct search {
    struct stack_snapshot *snapshot;
    VECTOR(struct node) nodes; /* one for each owner */
    VECTOR(struct node *) pending;
};

static void search_free(struct search *search)
{
    vector_for_each (node, &search->nodes)
        vector_free(&node->waiters);
    vector_free(&search->nodes);
    vector_free(&search->pending);
}

/* Returns the node of a holder of this node's wait, or NULL if that holder has none. */
static struct node *holder_node(const struct search *search, const struct node *node, size_t index)
{
    const struct stack_owner *holder = node->owner->wait.holders[index].owner;
    return holder ? &search->nodes.items[holder - search->snapshot->owners.items] : NULL;
}

static size_t edge_count(const struct node *node)
{
    return wait_is_binding(&node->owner->wait) ? node->owner->wait.holder_count : 0;
}

/* Returns how many holders must stand still for the wait never to end. */
static size_t holders_to_block(const struct node *node)
{
    return node->owner->wait.ending == ENDED_BY_ANY_HOLDER ? node->owner->wait.holder_count : 1;
}

static bool build_graph(struct search *search)
{
    if (!vector_reserve(&search->nodes, search->snapshot->owners.count))
        return false;
    vector_for_each (owner, &search->snapshot->owners)
        search->nodes.items[search->nodes.count++] =
            (struct node){owner, .is_candidate = wait_is_binding(&owner->wait)};
    vector_for_each (node, &search->nodes) {
        for (size_t i = 0; i < edge_count(node); i++) {
            struct node *holder = holder_node(search, node, i);
            if (holder && !vector_push(&holder->waiters, node))
                return false;
        }
    }
    return true;
}

/* Tarjan's algorithm, without recursion because a chain of waits may be as long as there are tasks.
 */
static void visit(struct search *search, struct node *node, size_t *count)
{
    struct node *top = NULL;
    while (node) {
        if (!node->index) {
            node->index = node->lowest = ++*count;
            node->below = top;
            top = node;
        }
        if (node->next_holder < edge_count(node)) {
            struct node *holder = holder_node(search, node, node->next_holder++);
            if (!holder || !holder->is_candidate || holder->component)
                continue;
            if (holder->index) {
                node->lowest = min_u64(node->lowest, holder->index);
            } else {
                holder->caller = node;
                node = holder;
            }
            continue;
        }
        for (; node->lowest == node->index && !node->component; top = top->below) {
            top->component = node;
            node->size++;
        }
        if (node->caller)
            node->caller->lowest = min_u64(node->caller->lowest, node->lowest);
        node = node->caller;
    }
}

static void find_components(struct search *search)
{
    size_t count = 0;
    vector_for_each (node, &search->nodes) {
        node->index = node->next_holder = node->size = 0;
        node->caller = node->component = NULL;
    }
    vector_for_each (node, &search->nodes) {
        if (node->is_candidate && !node->index)
            visit(search, node, &count);
    }
}

/* Drops each candidate that its own component cannot block, and then those that it blocked. */
static bool drop_candidates(struct search *search, bool *has_dropped)
{
    vector_for_each (node, &search->nodes) {
        node->stuck_holders = 0;
        for (size_t i = 0; node->is_candidate && i < edge_count(node); i++) {
            const struct node *holder = holder_node(search, node, i);
            node->stuck_holders += node->owner->wait.holders[i].fate != WHO_EXISTS
                                       ? node->owner->wait.ending == ENDED_BY_ANY_HOLDER
                                       : holder && holder->component == node->component;
        }
        bool is_on_cycle = node->is_candidate && node->component->size > 1;
        for (size_t i = 0; node->is_candidate && i < edge_count(node); i++)
            is_on_cycle |= holder_node(search, node, i) == node;
        if (node->is_candidate && (!is_on_cycle || node->stuck_holders < holders_to_block(node))) {
            node->is_candidate = false;
            if (!vector_push(&search->pending, node))
                return false;
        }
    }
    *has_dropped = search->pending.count;
    while (search->pending.count) {
        const struct node *dropped = search->pending.items[--search->pending.count];
        vector_for_each (waiter, &dropped->waiters) {
            struct node *node = *waiter;
            if (!node->is_candidate || node->component != dropped->component ||
                --node->stuck_holders >= holders_to_block(node))
                continue;
            node->is_candidate = false;
            if (!vector_push(&search->pending, node))
                return false;
        }
    }
    return true;
}

static struct deadlock *add_deadlock(struct search *search, enum deadlock_kind kind, size_t size)
{
    struct stack_snapshot *snapshot = search->snapshot;
    struct deadlock *deadlock = arena_alloc(&snapshot->reader.arena, 1, sizeof *deadlock);
    if (!deadlock || !vector_push(&snapshot->deadlocks, deadlock))
        return NULL;
    deadlock->kind = kind;
    deadlock->members = arena_alloc(&snapshot->reader.arena, size, sizeof(struct stack_owner *));
    return deadlock->members ? deadlock : NULL;
}

static void add_member(struct deadlock *deadlock, struct stack_owner *owner)
{
    owner->deadlock = deadlock;
    deadlock->members[deadlock->member_count++] = owner;
}

/* Lists a component breadth first, which for a simple cycle is the order of its waits. */
static bool add_cycle(struct search *search, const struct node *first)
{
    struct deadlock *deadlock = add_deadlock(search, DEADLOCK_CYCLE, first->component->size);
    if (!deadlock)
        return false;
    add_member(deadlock, first->owner);
    for (size_t next = 0; next < deadlock->member_count; next++) {
        const struct node *node =
            &search->nodes.items[deadlock->members[next] - search->snapshot->owners.items];
        for (size_t i = 0; i < edge_count(node); i++) {
            const struct node *holder = holder_node(search, node, i);
            if (holder && holder->component == first->component && !holder->owner->deadlock)
                add_member(deadlock, holder->owner);
        }
    }
    return true;
}

static bool is_abandoned(const struct node *node)
{
    size_t gone = 0;
    for (size_t i = 0; i < edge_count(node); i++)
        gone += node->owner->wait.holders[i].fate != WHO_EXISTS;
    return (node->owner->wait.is_abandoned || (gone && gone >= holders_to_block(node))) &&
           !node->owner->deadlock;
}

/* All who wait for one abandoned object are one deadlock. */
static bool add_abandoned(struct search *search, struct node *first)
{
    const struct node *end = search->nodes.items + search->nodes.count;
    address_t object = first->owner->wait.object;
    size_t size = 0;
    for (const struct node *node = first; node < end; node++)
        size += node->owner->wait.object == object;
    struct deadlock *deadlock = add_deadlock(search, DEADLOCK_HOLDER_GONE, size);
    for (const struct node *node = first; deadlock && node < end; node++) {
        if (node->owner->wait.object == object && is_abandoned(node))
            add_member(deadlock, node->owner);
    }
    return deadlock != NULL;
}

/* An owner that waits for several deadlocks is counted behind only one of them. */
static bool mark_stuck(struct search *search)
{
    vector_for_each (node, &search->nodes) {
        node->stuck_holders = 0;
        for (size_t i = 0; i < edge_count(node); i++)
            node->stuck_holders += node->owner->wait.holders[i].fate != WHO_EXISTS;
        if (node->owner->deadlock && !vector_push(&search->pending, node))
            return false;
    }
    for (size_t next = 0; next < search->pending.count; next++) {
        const struct node *stuck = search->pending.items[next];
        struct deadlock *cause =
            stuck->owner->deadlock ? stuck->owner->deadlock : stuck->owner->stuck_behind;
        vector_for_each (waiter, &stuck->waiters) {
            struct node *node = *waiter;
            if (node->owner->deadlock || node->owner->stuck_behind)
                continue;
            /* A worker that waits for its own pool is one of the holders, and stands still too. */
            size_t own = 0;
            for (size_t i = 0;
                 node->owner->wait.ending == ENDED_BY_ANY_HOLDER && i < edge_count(node); i++)
                own += holder_node(search, node, i) == node;
            if (++node->stuck_holders + own < holders_to_block(node))
                continue;
            node->owner->stuck_behind = cause;
            cause->stuck_count++;
            if (!vector_push(&search->pending, node))
                return false;
        }
    }
    return true;
}

static bool list_stuck(struct stack_snapshot *snapshot)
{
    vector_for_each (entry, &snapshot->deadlocks) {
        struct deadlock *deadlock = *entry;
        deadlock->stuck = arena_alloc(&snapshot->reader.arena, deadlock->stuck_count + 1,
                                      sizeof(struct stack_owner *));
        if (!deadlock->stuck)
            return false;
        deadlock->stuck_count = 0;
    }
    vector_for_each (owner, &snapshot->owners) {
        if (owner->stuck_behind)
            owner->stuck_behind->stuck[owner->stuck_behind->stuck_count++] = owner;
    }
    return true;
}

bool deadlocks_find(struct stack_snapshot *snapshot)
{
    CLEANUP(search_free) struct search search = {.snapshot = snapshot};
    if (!build_graph(&search))
        return false;
    for (bool has_dropped = true; has_dropped;) {
        find_components(&search);
        if (!drop_candidates(&search, &has_dropped))
            return false;
    }
    vector_for_each (node, &search.nodes) {
        if (node->is_candidate && !node->owner->deadlock && !add_cycle(&search, node))
            return false;
    }
    vector_for_each (node, &search.nodes) {
        if (is_abandoned(node) && !add_abandoned(&search, node))
            return false;
    }
    return !snapshot->deadlocks.count || (mark_stuck(&search) && list_stuck(snapshot));
}
