/*
 * A pool does not record who has taken a connection. So the holder is whoever has it in a variable,
 * be that a thread or a task; failing that, the only one who has it in a variable's attribute.
 */
#include "runtime/stacks/connection_pools.h"

#include "object/instance.h"
#include "runtime/libraries/sqlalchemy.h"
#include "runtime/waits/peek.h"

enum {
    MOST_ATTRIBUTES = 64 /* of one variable, that are searched */
};

struct claim {
    struct checkout checkout;
    struct who who;
    bool is_in_variable;
};

struct search {
    struct stack_snapshot *snapshot;
    struct task_stack stack;
    struct address_map owners; /* by address */
    VECTOR(struct claim) claims;
    struct address_map first_waits; /* by pool */
    bool has_claims;
};

static void search_free(struct search *search)
{
    task_stack_free(&search->stack);
    address_map_free(&search->owners);
    vector_free(&search->claims);
    address_map_free(&search->first_waits);
}

static bool list_in_attributes(struct python *python, address_t address, checkout_list *checkouts)
{
    struct object object;
    struct dict_place place;
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!object_open(python, address, &object))
        return false;
    if (object.type->kind_id != KIND_PLAIN)
        return true;
    if (!instance_dict_place(python, object, &place) ||
        !instance_open_entries(python, object, &place, &cursor))
        return false;
    for (size_t i = 0; i < MOST_ATTRIBUTES && dict_next(&cursor, &entry); i++) {
        if (!sqlalchemy_list_checkouts(python, entry.value, checkouts))
            return false;
    }
    return !cursor.failed;
}

static bool add_claims(struct search *search, const frame_list *frames, struct who who)
{
    struct python *python = search->snapshot->reader.python;
    CLEANUP(vector_free) variable_list variables = {0};
    CLEANUP(vector_free) checkout_list checkouts = {0};
    CLEANUP(vector_free) address_list values = {0};
    vector_for_each (frame, frames) {
        variables.count = 0;
        if (!variables_list(python, frame, &variables))
            return false;
        vector_for_each (variable, &variables) {
            if (!vector_push(&values, variable->value) ||
                !sqlalchemy_list_checkouts(python, variable->value, &checkouts))
                return false;
        }
    }
    size_t in_variables = checkouts.count;
    vector_for_each (value, &values) {
        if (!list_in_attributes(python, *value, &checkouts))
            return false;
    }
    for (size_t i = 0; i < checkouts.count; i++) {
        if (!vector_push(&search->claims,
                         (struct claim){checkouts.items[i], who, i < in_variables}))
            return false;
    }
    return true;
}

static bool add_claims_of_thread(struct search *search, const struct thread *thread)
{
    CLEANUP(stack_free) struct stack stack = {0};
    struct who who = {WHO_THREAD, (uint64_t)thread->id, thread->name,
                      .owner = address_map_get(&search->owners, thread->state)};
    return stack_read(search->snapshot->reader.python, thread, &stack) &&
           add_claims(search, &stack.frames, who);
}

/* A running task's frames have been searched as its thread's, and a driven greenlet's as its
 * task's. */
static bool add_claims_of_task(struct search *search, address_t address)
{
    struct stack_snapshot *snapshot = search->snapshot;
    struct stack_owner *owner = address_map_get(&search->owners, address);
    struct task task;
    if (owner && owner->task.driver)
        return true;
    return task_open(snapshot->reader.python, address, &task) &&
           task_read_stack(snapshot->reader.python, &snapshot->threads, &task, &search->stack) &&
           (search->stack.thread ||
            add_claims(search, &search->stack.frames,
                       (struct who){WHO_TASK, address, task.name, .owner = owner}));
}

static bool find_claims(struct search *search)
{
    struct stack_snapshot *snapshot = search->snapshot;
    struct frame_reader *reader = &snapshot->reader;
    CLEANUP(vector_free) address_list tasks = {0};
    search->has_claims = true;
    vector_for_each (owner, &snapshot->owners) {
        if (!address_map_put(&search->owners, owner->address, owner))
            return false;
    }
    vector_for_each (thread, &snapshot->threads.threads) {
        if (thread->state && !add_claims_of_thread(search, thread) &&
            !survive_damage(reader->python, &reader->damage))
            return false;
    }
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        if (!tasks_find(reader->python, &snapshot->threads, kind, snapshot->options.finder,
                        &tasks) &&
            !survive_damage(reader->python, &reader->damage))
            return false;
    }
    vector_for_each (task, &tasks) {
        if (!add_claims_of_task(search, *task) && !survive_damage(reader->python, &reader->damage))
            return false;
    }
    vector_sort_by(&search->claims, checkout.connection);
    return true;
}

typedef VECTOR(struct who) who_list;

/* Adds the holders from the claims on one connection. */
static bool add_holders(const struct claim *claims, size_t count, who_list *holders, bool *is_held)
{
    *is_held = false;
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        bool is_new = claim->is_in_variable || count == 1;
        *is_held |= is_new;
        vector_for_each (holder, holders)
            is_new &= holder->id != claim->who.id;
        if (is_new && !vector_push(holders, claim->who))
            return false;
    }
    return true;
}

static bool describe_pool(struct search *search, struct connection_pool pool, struct wait *wait)
{
    struct arena *arena = &search->snapshot->reader.arena;
    CLEANUP(vector_free) who_list holders = {0};
    int64_t unexplained = pool.size;
    if (!search->has_claims && !find_claims(search))
        return false;
    const struct claim *claims = search->claims.items;
    for (size_t first = 0, end = 0; first < search->claims.count; first = end) {
        bool is_held = false;
        while (end < search->claims.count &&
               claims[end].checkout.connection == claims[first].checkout.connection)
            end++;
        if (claims[first].checkout.pool == pool.address &&
            !add_holders(&claims[first], end - first, &holders, &is_held))
            return false;
        unexplained -= is_held && unexplained > 0;
    }
    wait->ending = unexplained ? ENDED_BY_ANYONE : ENDED_BY_ANY_HOLDER;
    wait->detail =
        unexplained
            ? arena_printf(arena, "%" PRId64 " of %" PRId64 " in use by no known holder",
                           unexplained, pool.size)
            : arena_printf(arena, "%" PRId64 " of %" PRId64 " in use", pool.size, pool.size);
    if (holders.count &&
        !(wait->holders = arena_copy(arena, holders.items, holders.count * sizeof *holders.items)))
        return false;
    wait->holder_count = holders.count;
    return wait->detail;
}

static bool read_frames(struct search *search, const struct stack_owner *owner, frame_list *frames)
{
    struct python *python = search->snapshot->reader.python;
    CLEANUP(stack_free) struct stack stack = {0};
    struct task task;
    bool is_thread = owner->kind == STACK_OF_THREAD;
    if (!(is_thread
              ? !owner->address || stack_read(python, owner->thread.state, &stack)
              : task_open(python, owner->address, &task) &&
                    task_read_stack(python, &search->snapshot->threads, &task, &search->stack)))
        return false;
    vector_for_each (frame, is_thread ? &stack.frames : &search->stack.frames) {
        if (!vector_push(frames, *frame))
            return false;
    }
    return true;
}

/* Returns the level of the first frame from this one on that is the program's own. The functions
 * that SQLAlchemy's decorators generate have the globals of what they wrap. */
static size_t find_caller(struct python *python, const frame_list *frames, size_t level)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (; level + 1 < frames->count; level++) {
        address_t name = peek_item(python, frames->items[level].globals, "__name__");
        const char *module = peek_text(python, name, &arena);
        if (module && strncmp(module, "sqlalchemy.", strlen("sqlalchemy.")) != 0 &&
            strcmp(module, "contextlib") != 0)
            break;
    }
    return level;
}

static bool find_wait(struct search *search, struct stack_owner *owner)
{
    struct python *python = search->snapshot->reader.python;
    CLEANUP(vector_free) frame_list frames = {0};
    struct connection_pool pool = {0};
    size_t level = 0;
    if (!read_frames(search, owner, &frames))
        return false;
    while (level < frames.count &&
           !peek_is_function(python, &frames.items[level], SQLALCHEMY_POOL_WAIT))
        level++;
    if (level < frames.count)
        pool = sqlalchemy_read_pool(python, &frames.items[level]);
    if (!pool.address)
        return true;
    struct wait wait = {WAIT_CONNECTION, .object = pool.address};
    const struct wait *first = address_map_get(&search->first_waits, pool.address);
    if (first)
        wait = *first;
    else if (!describe_pool(search, pool, &wait) ||
             !address_map_put(&search->first_waits, pool.address, &owner->wait))
        return false;
    wait.has_timeout = pool.has_timeout || owner->wait.has_timeout;
    wait.level = find_caller(python, &frames, level);
    owner->wait = wait;
    return true;
}

/* The frames of a thread have not been described yet. It would wait on the pool's Condition. */
static bool may_wait_in_pool(const struct stack_owner *owner)
{
    if (owner->kind == STACK_OF_THREAD)
        return owner->wait.kind == WAIT_CONDITION;
    vector_for_each (frame, &owner->frames) {
        if (strcmp(frame->code->function, SQLALCHEMY_POOL_WAIT) == 0)
            return owner->wait.kind != WAIT_NONE;
    }
    return false;
}

bool connection_pools_find_waits(struct stack_snapshot *snapshot)
{
    CLEANUP(search_free) struct search search = {.snapshot = snapshot};
    vector_for_each (owner, &snapshot->owners) {
        if (may_wait_in_pool(owner) && !find_wait(&search, owner) &&
            !survive_damage(snapshot->reader.python, &snapshot->reader.damage))
            return false;
    }
    return true;
}
