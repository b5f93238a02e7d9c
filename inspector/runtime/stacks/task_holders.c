#include "runtime/stacks/task_holders.h"

#include "object/integer.h"
#include "runtime/wait_rule.h"
#include "runtime/waits/peek.h"

/* Each waiter lists each holder, so for one object their product must be bounded. */
enum {
    MOST_PAIRS = 1 << 20,
    FEWEST_LISTED = 8,
};

typedef VECTOR(struct who) who_list;

/* What is known of one object that tasks wait for. */
struct awaited {
    size_t waiter_count;
    address_list entrants;        /* a task for each `with` on it */
    const struct wait_rule *rule; /* by which the next fields were found, or NULL */
    struct who *holders;
    size_t holder_count;
    bool are_all_known;
    const char *detail;
};

struct search {
    struct stack_snapshot *snapshot;
    struct address_map awaited; /* by object */
    struct arena arena;
};

static void search_free(struct search *search)
{
    for (size_t i = 0; i < search->awaited.capacity; i++) {
        struct awaited *awaited = search->awaited.entries[i].value;
        if (awaited)
            vector_free(&awaited->entrants);
    }
    address_map_free(&search->awaited);
    arena_free(&search->arena);
}

static bool has_holders(const struct stack_owner *owner)
{
    const struct wait_rule *rule = owner->task.rule;
    return rule && (rule->holders || owner->task.gathered.count || rule->kind == WAIT_LOCK ||
                    rule->kind == WAIT_SEMAPHORE);
}

static bool count_waiter(struct search *search, const struct stack_owner *owner)
{
    address_t key = owner->wait.object ? owner->wait.object : owner->address + 1;
    struct awaited *awaited = address_map_get(&search->awaited, key);
    if (!awaited && !((awaited = arena_alloc(&search->arena, 1, sizeof *awaited)) &&
                      address_map_put(&search->awaited, key, awaited)))
        return false;
    awaited->waiter_count++;
    return true;
}

/* To enter a Condition is to enter its lock, which a greenlet's managers include already. */
static bool add_entrant(struct search *search, address_t manager, const struct stack_owner *owner)
{
    struct python *python = search->snapshot->reader.python;
    struct object object;
    if (!object_open(python, manager, &object))
        return false;
    const struct type *type = object.type;
    while (type && strcmp(type->c_name, "Condition") != 0)
        type = type->base;
    if (type && owner->task.kind != TASK_GREENLET &&
        !stdlib_attribute(python, manager, "_lock", &manager))
        return false;
    struct awaited *awaited = address_map_get(&search->awaited, manager);
    return !awaited || vector_push(&awaited->entrants, owner->address);
}

/* Lists what the rule's attribute names: a task, a collection, or a greenlet's address. */
static bool list_named(struct stack_snapshot *snapshot, const struct stack_owner *owner,
                       address_list *named)
{
    struct python *python = snapshot->reader.python;
    const char *attribute = owner->task.rule->holders;
    address_t value = owner->wait.object;
    struct object object;
    if (*attribute && !stdlib_attribute(python, value, attribute, &value))
        return false;
    if (!value || value == python->none)
        return true;
    if (!object_open(python, value, &object))
        return false;
    if (object.type->kind_id == KIND_INTEGER || object.type->kind_id == KIND_MACHINE_INT) {
        int64_t ident = 0;
        const struct type *type =
            integer_read(python, value, &ident) ? peek_type(python, (address_t)ident) : NULL;
        return !type || type->kind_id != KIND_GREENLET || vector_push(named, (address_t)ident);
    }
    return object.type->kind->length ? stdlib_items(python, value, named)
                                     : vector_push(named, value);
}

/* A task that has ended still holds a lock, but nobody waits for its end any more. */
static bool add_holder(struct stack_snapshot *snapshot, address_t address, enum wait_kind kind,
                       who_list *holders, bool *are_all_known)
{
    struct stack_owner *owner = address_map_get(&snapshot->tasks, address);
    struct task task;
    if (owner && owner->task.state == FUTURE_PENDING)
        return vector_push(holders, stack_owner_who(owner));
    if (!task_open(snapshot->reader.python, address, &task))
        return false;
    bool is_task = task.coroutine || task.kind == TASK_GREENLET;
    bool has_ended = task.state != FUTURE_PENDING;
    if (!is_task || (has_ended && kind != WAIT_LOCK)) {
        *are_all_known = false;
        return true;
    }
    return vector_push(holders, (struct who){WHO_TASK, address, task.name,
                                             has_ended ? WHO_HAS_ENDED : WHO_EXISTS, NULL});
}

static bool check_units(struct python *python, const struct stack_owner *owner, size_t holder_count,
                        bool *are_all_known)
{
    const struct wait_rule *rule = owner->task.rule;
    address_t number = 0;
    int64_t units = 0;
    if (!rule->units && !rule->count_units)
        return true;
    if (rule->count_units ? !rule->count_units(python, owner->wait.object, &units)
                          : !stdlib_attribute(python, owner->wait.object, rule->units, &number))
        return false;
    if (number && !integer_read(python, number, &units) && error_last()->code != ERROR_UNSUPPORTED)
        return false;
    *are_all_known &= units > 0 && holder_count >= (uint64_t)units;
    return true;
}

static bool find_holders(struct stack_snapshot *snapshot, const struct stack_owner *owner,
                         struct awaited *awaited)
{
    struct arena *arena = &snapshot->reader.arena;
    CLEANUP(vector_free) address_list named = {0};
    CLEANUP(vector_free) who_list holders = {0};
    struct address_span tasks = {awaited->entrants.items, awaited->entrants.count};
    *awaited = (struct awaited){.waiter_count = awaited->waiter_count,
                                .entrants = awaited->entrants,
                                .rule = owner->task.rule,
                                .are_all_known = true};
    if (awaited->rule->holders) {
        if (!list_named(snapshot, owner, &named))
            return false;
        tasks = (struct address_span){named.items, named.count};
    } else if (owner->task.gathered.count) {
        tasks = owner->task.gathered;
    }
    for (size_t i = 0; i < tasks.count; i++) {
        if (!(i && tasks.items[i] == tasks.items[i - 1]) &&
            !add_holder(snapshot, tasks.items[i], owner->wait.kind, &holders,
                        &awaited->are_all_known))
            return false;
    }
    /* Of several that are inside a `with` on one lock, all but one must have released it. */
    if (!holders.count || (owner->wait.kind == WAIT_LOCK && holders.count > 1))
        return true;
    if (!check_units(snapshot->reader.python, owner, tasks.count, &awaited->are_all_known))
        return false;
    size_t count =
        min_u64(holders.count, max_u64(MOST_PAIRS / awaited->waiter_count, FEWEST_LISTED));
    if (count < holders.count) {
        awaited->are_all_known = false;
        if (!(awaited->detail = arena_printf(arena, "%zu holders in all", holders.count)))
            return false;
    }
    awaited->holders = arena_copy(arena, holders.items, count * sizeof *holders.items);
    awaited->holder_count = awaited->holders ? count : 0;
    return awaited->holders;
}

static bool set_holders(struct search *search, struct stack_owner *owner)
{
    struct wait *wait = &owner->wait;
    struct awaited *awaited =
        address_map_get(&search->awaited, wait->object ? wait->object : owner->address + 1);
    if (awaited->rule != owner->task.rule && !find_holders(search->snapshot, owner, awaited))
        return false;
    wait->holders = awaited->holders;
    wait->holder_count = awaited->holder_count;
    wait->detail = awaited->detail ? awaited->detail : wait->detail;
    if (wait->ending == ENDED_BY_ANY_HOLDER && !awaited->are_all_known)
        wait->ending = ENDED_BY_ANYONE;
    return true;
}

typedef VECTOR(struct stack_owner *) owner_list;

/* Notes that a timeout elsewhere will cancel the task, and so all the groups that it is in. */
static bool add_timed(struct stack_owner *task, owner_list *timed)
{
    if (!task || task->task.is_cancelled_in_time)
        return true;
    task->task.is_cancelled_in_time = true;
    task->task.timed_group_count = task->task.groups.count;
    task->wait.has_timeout |= task->wait.kind != WAIT_NONE && task->wait.kind != WAIT_SLEEP;
    return vector_push(timed, task);
}

static bool add_members(struct stack_snapshot *snapshot, address_t group, owner_list *timed)
{
    struct python *python = snapshot->reader.python;
    CLEANUP(vector_free) address_list members = {0};
    peek_elements(python, peek_attribute(python, group, "_tasks"), snapshot->owners.count,
                  &members);
    vector_for_each (member, &members) {
        if (!add_timed(address_map_get(&snapshot->tasks, *member), timed))
            return false;
    }
    return true;
}

/* When a task of asyncio times out, it cancels the tasks that it awaits and those of its groups,
 * and they theirs. */
static bool pass_timeouts_on(struct stack_snapshot *snapshot)
{
    CLEANUP(vector_free) owner_list timed = {0};
    vector_for_each (owner, &snapshot->owners) {
        if (owner->task.kind == TASK_ASYNCIO &&
            (owner->wait.has_timeout || owner->task.timed_group_count) &&
            !vector_push(&timed, owner))
            return false;
    }
    while (timed.count) {
        const struct stack_owner *owner = timed.items[--timed.count];
        bool cancels = owner->wait.kind == WAIT_TASK && !owner->task.rule->keeps_cancellation;
        for (size_t i = 0; cancels && i < owner->wait.holder_count; i++) {
            if (!add_timed(owner->wait.holders[i].owner, &timed))
                return false;
        }
        for (size_t i = 0; i < min_u64(owner->task.timed_group_count, owner->task.groups.count);
             i++) {
            if (!add_members(snapshot, owner->task.groups.items[i], &timed))
                return false;
        }
    }
    return true;
}

bool task_holders_find(struct stack_snapshot *snapshot)
{
    struct frame_reader *reader = &snapshot->reader;
    CLEANUP(search_free) struct search search = {.snapshot = snapshot};
    vector_for_each (owner, &snapshot->owners) {
        if (has_holders(owner) && !count_waiter(&search, owner))
            return false;
    }
    if (!search.awaited.count)
        return true;
    vector_for_each (owner, &snapshot->owners) {
        vector_for_each (manager, &owner->task.entered) {
            if (!add_entrant(&search, *manager, owner) &&
                !survive_damage(reader->python, &reader->damage))
                return false;
        }
    }
    vector_for_each (owner, &snapshot->owners) {
        if (has_holders(owner) && !set_holders(&search, owner) &&
            !survive_damage(reader->python, &reader->damage))
            return false;
    }
    return pass_timeouts_on(snapshot);
}
