/*
 * Any holder can end a wait, and any thread that wakes can end the others' waits. So a cycle is not
 * enough: a deadlock is a set of blocked processes that all lead to one another and to nobody else.
 */
#include "target/tree/deadlocks.h"

#include "base/error.h"

#include <signal.h>

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

enum mark {
    MAY_RUN = 1 << 0,
    IS_AWAITED = 1 << 1, /* by the process that is being examined, directly or not */
    IS_WAITING = 1 << 2, /* for that process, directly or not */
    IS_SETTLED = 1 << 3,
};

struct search {
    struct process_waits *waits;
    uint8_t *marks; /* one for each process of the machine */
};

static uint8_t *marks_of(const struct search *search, const struct tree_process *process)
{
    return &search->marks[process_waits_index(search->waits, process)];
}

/* Passes a mark from holders to their waiters, or the other way, until nothing changes. */
static void spread(const struct search *search, enum mark mark, bool to_holders)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        vector_for_each (wait, &search->waits->all) {
            uint8_t *waiter = marks_of(search, wait->process);
            for (size_t i = 0; !(*waiter & MAY_RUN) && i < wait->holders.count; i++) {
                uint8_t *holder = marks_of(search, wait->holders.items[i]);
                uint8_t *from = to_holders ? waiter : holder;
                uint8_t *to = to_holders ? holder : waiter;
                has_changed |= (*from & ~*to & mark) != 0;
                *to |= *from & mark;
            }
        }
    }
}

static void mark_those_that_may_run(const struct search *search)
{
    const struct process_waits *waits = search->waits;
    bool has_hidden_holders = false;
    for (size_t i = 0; i < waits->tree->all.count; i++) {
        search->marks[i] = waits->states[i].is_blocked ? 0 : MAY_RUN;
        has_hidden_holders |= waits->states[i].is_opaque;
    }
    vector_for_each (wait, &waits->all) {
        if (!wait->holders.count || (has_hidden_holders && wait->kind != PROCESS_WAITS_FOR_CHILD))
            *marks_of(search, wait->process) |= MAY_RUN;
    }
    spread(search, MAY_RUN, false);
}

/*
 * The processes of an idle service also wait only for one another, until a signal comes. So a pipe
 * must be full; or one must be empty while its reader's end is awaited, and no member may handle
 * the signals that control a service. A semaphore is no such sign, since it may be an Event that
 * Ctrl-C is to set. A handler for SIGALRM is taken for a timeout.
 */
static bool is_unintended(const struct search *search, const tree_process_list *members)
{
    static const uint64_t controls =
        SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2);
    const struct process_waits *waits = search->waits;
    uint64_t caught = 0;
    bool has[PROCESS_WAIT_KIND_COUNT] = {0};
    vector_for_each (member, members)
        caught |= waits->states[process_waits_index(waits, *member)].caught_signals;
    vector_for_each (wait, &waits->all) {
        has[wait->kind] |= (*marks_of(search, wait->process) & IS_AWAITED) != 0;
    }
    bool is_starved =
        has[PROCESS_WAITS_TO_READ] && has[PROCESS_WAITS_FOR_CHILD] && !(caught & controls);
    return members->count > 1 && (has[PROCESS_WAITS_TO_WRITE] || is_starved) &&
           !(caught & SIGNAL_BIT(SIGALRM));
}

static void deadlock_free(struct process_deadlock *deadlock)
{
    vector_free(&deadlock->members);
    vector_free(&deadlock->stuck);
}

/* Adds the deadlock of which this blocked process is a member, if there is one. */
static bool examine(const struct search *search, const struct tree_process *process,
                    process_deadlock_list *found)
{
    const tree_process_list *all = &search->waits->tree->members;
    CLEANUP(deadlock_free) struct process_deadlock deadlock = {0};
    vector_for_each (member, all)
        *marks_of(search, *member) &= ~(IS_AWAITED | IS_WAITING);
    *marks_of(search, process) |= IS_AWAITED | IS_WAITING;
    spread(search, IS_AWAITED, true);
    spread(search, IS_WAITING, false);

    bool leads_elsewhere = false;
    vector_for_each (member, all) {
        uint8_t *marks = marks_of(search, *member);
        leads_elsewhere |= *marks & IS_AWAITED && !(*marks & IS_WAITING);
        if (!(*marks & IS_WAITING))
            continue;
        *marks |= IS_SETTLED; /* whoever waits for this process is in no other deadlock */
        tree_process_list *list = *marks & IS_AWAITED ? &deadlock.members : &deadlock.stuck;
        if (!vector_push(list, *member))
            return false;
    }
    if (leads_elsewhere || !is_unintended(search, &deadlock.members))
        return true;
    if (!vector_push(found, deadlock))
        return false;
    deadlock = (struct process_deadlock){0};
    return true;
}

static bool search_once(const struct search *search, process_deadlock_list *found)
{
    process_deadlocks_free(found);
    mark_those_that_may_run(search);
    vector_for_each (member, &search->waits->tree->members) {
        if (!(*marks_of(search, *member) & (MAY_RUN | IS_SETTLED)) &&
            !examine(search, *member, found))
            return false;
    }
    return true;
}

/* Holders outside the tree are costly to find. They matter to a verdict, and behind a full pipe. */
bool process_deadlocks_find(struct process_waits *waits, process_deadlock_list *found)
{
    CLEANUP(free_pointer) uint8_t *marks = allocate_zeroed(waits->tree->all.count);
    struct search search = {waits, marks};
    if (!marks || !process_waits_find(waits) || !search_once(&search, found))
        return false;
    bool needs_outsiders = found->count;
    vector_for_each (wait, &waits->all)
        needs_outsiders |= wait->kind == PROCESS_WAITS_TO_WRITE && !wait->holders.count;
    if (!needs_outsiders)
        return true;
    if (!process_waits_add_outsiders(waits))
        return false;
    process_waits_confirm(waits);
    return search_once(&search, found);
}

void process_deadlocks_free(process_deadlock_list *deadlocks)
{
    vector_for_each (deadlock, deadlocks)
        deadlock_free(deadlock);
    vector_free(deadlocks);
}
