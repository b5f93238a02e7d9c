#include "runtime/waits/locks.h"

#include "runtime/waits/managers.h"

/* The owners that are inside a `with` on one awaited object. */
struct claims {
    VECTOR(struct who) holders;
    size_t block_count; /* an owner may have taken several units of a semaphore */
    const struct who *kept;
};

struct search {
    struct stack_snapshot *snapshot;
    struct address_map claims; /* by object */
};

static void search_free(struct search *search)
{
    for (size_t i = 0; i < search->claims.capacity; i++) {
        struct claims *claims = search->claims.entries[i].value;
        if (claims)
            vector_free(&claims->holders);
    }
    address_map_free(&search->claims);
}

static bool lacks_holders(const struct wait *wait)
{
    return (wait->kind == WAIT_LOCK || wait->kind == WAIT_SEMAPHORE) && wait->object &&
           !wait->holder_count;
}

static bool add_claim(struct search *search, struct stack_owner *owner, address_t object)
{
    struct claims *claims = address_map_get(&search->claims, object);
    if (!claims)
        return true;
    size_t count = claims->holders.count;
    claims->block_count++;
    return (count && claims->holders.items[count - 1].owner == owner) ||
           vector_push(&claims->holders, stack_owner_who(owner));
}

static bool gather_claims(struct search *search, const struct stack *stacks)
{
    struct stack_snapshot *snapshot = search->snapshot;
    CLEANUP(vector_free) address_list managers = {0};
    vector_for_each (owner, &snapshot->owners) {
        if (!lacks_holders(&owner->wait) || address_map_get(&search->claims, owner->wait.object))
            continue;
        struct claims *claims = arena_alloc(&snapshot->reader.arena, 1, sizeof *claims);
        if (!claims || !address_map_put(&search->claims, owner->wait.object, claims))
            return false;
    }
    for (size_t i = 0; search->claims.count && i < snapshot->owners.count; i++) {
        if (!managers_find(snapshot->reader.python, &stacks[i].frames, &managers))
            return false;
        vector_for_each (manager, &managers) {
            if (!add_claim(search, &snapshot->owners.items[i], *manager))
                return false;
        }
    }
    return true;
}

/* Of several that claim one lock, those that also wait for it must have released it. */
static const struct who *choose_holder(const struct claims *claims, address_t lock)
{
    const struct who *found = NULL;
    for (size_t i = 0; i < claims->holders.count; i++) {
        if (claims->holders.count > 1 && claims->kept[i].owner->wait.object == lock)
            continue;
        if (found)
            return NULL;
        found = &claims->kept[i];
    }
    return found;
}

/* Only a BoundedSemaphore knows how many units it has, and refuses the release of any more. */
static bool holds_all_units(struct python *python, address_t semaphore, const struct claims *claims)
{
    int64_t units = peek_integer(python, peek_attribute(python, semaphore, "_initial_value"));
    return (uint64_t)units == claims->block_count;
}

bool lock_holders_find(struct stack_snapshot *snapshot, const struct stack *stacks)
{
    CLEANUP(search_free) struct search search = {.snapshot = snapshot};
    if (!gather_claims(&search, stacks))
        return false;
    vector_for_each (owner, &snapshot->owners) {
        struct wait *wait = &owner->wait;
        struct claims *claims =
            lacks_holders(wait) ? address_map_get(&search.claims, wait->object) : NULL;
        if (!claims || !claims->holders.count)
            continue;
        if (!claims->kept &&
            !(claims->kept = arena_copy(&snapshot->reader.arena, claims->holders.items,
                                        claims->holders.count * sizeof *claims->kept)))
            return false;
        if (wait->kind == WAIT_LOCK) {
            wait->holders = choose_holder(claims, wait->object);
            wait->holder_count = wait->holders != NULL;
            wait->ending = ENDED_BY_ALL_HOLDERS;
        } else {
            wait->holders = claims->kept;
            wait->holder_count = claims->holders.count;
            if (holds_all_units(snapshot->reader.python, wait->object, claims))
                wait->ending = ENDED_BY_ANY_HOLDER;
        }
    }
    return true;
}
