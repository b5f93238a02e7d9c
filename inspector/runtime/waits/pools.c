/* The names are those of Lib/concurrent/futures/thread.py and _base.py, and of
 * Lib/multiprocessing/pool.py. */
#include "runtime/waits/pools.h"

#include "runtime/waits/peek.h"

enum {
    MOST_FUTURES = 1 << 16, /* that are looked at in one queue or one set */
    MOST_OUTER_FRAMES = 16, /* around a worker's loop */
};

/* Who can complete a future: the worker that has taken it, or any worker of its queue. */
struct provider {
    VECTOR(struct stack_owner *) workers;
    bool can_grow;                /* the next submit() may add a worker */
    address_t queue;              /* 0 for a single worker */
    const struct wait *last_wait; /* that has been given these workers */
};

struct search {
    struct stack_snapshot *snapshot;
    struct python *python;
    VECTOR(struct provider *) providers;
    struct address_map by_queue;
    struct address_map by_future; /* or by the number of a ThreadPool's job */
};

static void search_free(struct search *search)
{
    vector_for_each (provider, &search->providers)
        vector_free(&(*provider)->workers);
    vector_free(&search->providers);
    address_map_free(&search->by_queue);
    address_map_free(&search->by_future);
}

static struct provider *add_to(struct search *search, struct address_map *map, address_t key,
                               struct stack_owner *worker)
{
    struct provider *provider = address_map_get(map, key);
    if (!provider &&
        !((provider = arena_alloc(&search->snapshot->reader.arena, 1, sizeof *provider)) &&
          vector_push(&search->providers, provider) && address_map_put(map, key, provider)))
        return NULL;
    return vector_push(&provider->workers, worker) ? provider : NULL;
}

static bool add_worker(struct search *search, struct stack_owner *owner, const struct frame *loop)
{
    struct python *python = search->python;
    address_t queue = peek_variable(python, loop, "work_queue");
    address_t future = peek_attribute(python, peek_variable(python, loop, "work_item"), "future");
    address_t executor = peek_referent(python, peek_variable(python, loop, "executor_reference"));
    struct provider *pool = add_to(search, &search->by_queue, queue, owner);
    if (!pool)
        return false;
    int64_t most = peek_integer(python, peek_attribute(python, executor, "_max_workers"));
    pool->queue = queue;
    pool->can_grow = (int64_t)pool->workers.count < most &&
                     !peek_integer(python, peek_attribute(python, executor, "_shutdown"));
    return !future || add_to(search, &search->by_future, future, owner);
}

static bool add_thread_pool_worker(struct search *search, struct stack_owner *owner,
                                   const struct frame *loop)
{
    address_t job = peek_variable(search->python, loop, "job");
    address_t queue = peek_variable(search->python, loop, "inqueue");
    return (!queue || add_to(search, &search->by_queue, queue, owner)) &&
           (!job || add_to(search, &search->by_future, job, owner));
}

static bool find_workers(struct search *search, const struct stack *stacks)
{
    for (size_t i = 0; i < search->snapshot->owners.count; i++) {
        const frame_list *frames = &stacks[i].frames;
        for (size_t depth = 0; depth < min_u64(frames->count, MOST_OUTER_FRAMES); depth++) {
            const struct frame *frame = &frames->items[frames->count - 1 - depth];
            if (peek_is_function(search->python, frame, "worker") &&
                peek_is_in_module(search->python, frame, "multiprocessing.pool") &&
                !add_thread_pool_worker(search, &search->snapshot->owners.items[i], frame))
                return false;
            if (peek_is_function(search->python, frame, "_worker") &&
                peek_is_in_module(search->python, frame, "concurrent.futures.thread") &&
                !add_worker(search, &search->snapshot->owners.items[i], frame))
                return false;
        }
    }
    return true;
}

/* A SimpleQueue has a list or, from 3.13, a ring. The Queue that came before it has a deque. */
static bool list_queue(struct python *python, address_t queue, address_list *items)
{
    const struct layout *layout = python->layout;
    const struct type *type = peek_type(python, queue);
    if (!type || strcmp(type->c_name, "_queue.SimpleQueue") != 0) {
        peek_elements(python, peek_attribute(python, queue, "queue"), MOST_FUTURES, items);
        return true;
    }
    struct shape shape;
    if (!type_load_shape(python, type, KIND_SHAPE(simple_queue), &shape) || !shape.size)
        return true;
    peek_elements(python, peek_field(python, queue, layout->simple_queue.list), MOST_FUTURES,
                  items);
    address_t ring = peek_field(python, queue, layout->simple_queue.ring);
    uint64_t size = peek_field(python, queue, layout->simple_queue.ring_size);
    uint64_t start = peek_field(python, queue, layout->simple_queue.ring_start);
    uint64_t length = peek_field(python, queue, layout->simple_queue.length);
    for (uint64_t i = 0; i < min_u64(min_u64(length, size), MOST_FUTURES); i++) {
        if (!vector_push(items, peek_word(python, ring + (start + i) % size * WORD)))
            return false;
    }
    return true;
}

static bool add_queued(struct search *search, struct provider *pool)
{
    CLEANUP(vector_free) address_list items = {0};
    if (!list_queue(search->python, pool->queue, &items))
        return false;
    vector_for_each (item, &items) {
        address_t future = peek_attribute(search->python, *item, "future");
        if (future && !address_map_put(&search->by_future, future, pool))
            return false;
    }
    return true;
}

static bool is_unfinished(struct python *python, address_t future)
{
    address_t state = peek_attribute(python, future, "_state");
    return !state || peek_is_text(python, state, "PENDING") ||
           peek_is_text(python, state, "RUNNING");
}

/* A result of multiprocessing has its pool until it is ready, from 3.8. Any worker may be needed
 * for a map(), which is many pieces of work. */
static struct provider *provider_of(const struct search *search, address_t future)
{
    struct python *python = search->python;
    address_t job = peek_attribute(python, future, "_job");
    if (!job)
        return address_map_get(&search->by_future, future);
    struct provider *worker = peek_attribute(python, future, "_chunksize")
                                  ? NULL
                                  : address_map_get(&search->by_future, job);
    address_t queue = peek_attribute(python, peek_attribute(python, future, "_pool"), "_inqueue");
    return worker ? worker : address_map_get(&search->by_queue, queue);
}

/* Whether a wait needs one future or all, it cannot end while all who could complete one are stuck.
 */
static bool set_holders(struct search *search, struct wait *wait)
{
    CLEANUP(vector_free) address_list futures = {0};
    CLEANUP(vector_free) VECTOR(struct who) holders = {0};
    CLEANUP(address_map_free) struct address_map listed = {0};
    bool has_queued = false;
    if (wait->kind == WAIT_FUTURES)
        peek_elements(search->python, wait->object, MOST_FUTURES, &futures);
    else if (!vector_push(&futures, wait->object))
        return false;
    wait->ending = futures.count < MOST_FUTURES ? ENDED_BY_ANY_HOLDER : ENDED_BY_ANYONE;
    vector_for_each (future, &futures) {
        struct provider *provider = provider_of(search, *future);
        if (!is_unfinished(search->python, *future) || (provider && provider->last_wait == wait))
            continue;
        if (!provider || provider->can_grow)
            wait->ending = ENDED_BY_ANYONE;
        if (!provider)
            continue;
        provider->last_wait = wait;
        has_queued |= provider->queue != 0;
        vector_for_each (worker, &provider->workers) {
            if (!address_map_get(&listed, (uintptr_t)*worker) &&
                !(address_map_put(&listed, (uintptr_t)*worker, *worker) &&
                  vector_push(&holders, stack_owner_who(*worker))))
                return false;
        }
    }
    if (has_queued)
        wait->detail = "still queued";
    wait->holder_count = holders.count;
    return !holders.count ||
           (wait->holders = arena_copy(&search->snapshot->reader.arena, holders.items,
                                       holders.count * sizeof *holders.items));
}

static bool lacks_holders(const struct wait *wait)
{
    return (wait->kind == WAIT_FUTURE || wait->kind == WAIT_FUTURES) && !wait->holder_count;
}

bool pool_holders_find(struct stack_snapshot *snapshot, const struct stack *stacks)
{
    CLEANUP(search_free) struct search search = {snapshot, .python = snapshot->reader.python};
    bool is_needed = false;
    vector_for_each (owner, &snapshot->owners)
        is_needed |= lacks_holders(&owner->wait);
    if (!is_needed)
        return true;
    if (!find_workers(&search, stacks))
        return false;
    vector_for_each (provider, &search.providers) {
        if ((*provider)->queue && !add_queued(&search, *provider))
            return false;
    }
    vector_for_each (owner, &snapshot->owners) {
        if (lacks_holders(&owner->wait) && !set_holders(&search, &owner->wait))
            return false;
    }
    return true;
}
