/* Reads each asyncio task as the owner of a stack, with what it waits for and who holds that. */
#include "runtime/stacks/details.h"

static bool read_wait(struct stack_snapshot *snapshot, const frame_list *frames,
                      struct stack_owner *owner)
{
    struct python *python = snapshot->reader.python;
    struct stack_wait *wait = &owner->awaiting;
    bool is_read =
        (!wait->future || stack_snapshot_read_type(snapshot, wait->future, &wait->future_type)) &&
        (owner->is_running || primitives_find(python, frames, &wait->primitives));
    if (!is_read)
        primitives_free(&wait->primitives);
    else if (!wait->future)
        vector_free(&wait->primitives.awaited);
    return is_read && future_list_gathered(python, wait->future, &wait->gathered);
}

/* Unless `is_whole`, reads only what decides the task's place in the order. */
static bool read_task(struct stack_snapshot *snapshot, const struct task *task, bool is_whole,
                      struct stack_owner *owner)
{
    struct frame_reader *reader = &snapshot->reader;
    CLEANUP(vector_free) frame_list frames = {0};
    const struct thread *thread = NULL;
    struct thread_exception raised = {.value = task->exception};
    if (!task_frames(reader->python, &snapshot->threads, task, &frames, &thread) &&
        !survive_damage(reader->python, &reader->damage))
        return false;
    *owner = (struct stack_owner){.kind = STACK_OF_TASK,
                                  .address = task->address,
                                  .name = task->name,
                                  .is_running = thread != NULL,
                                  .awaiting.future = task->awaited,
                                  .task = {task->state, thread ? thread->id : 0}};
    if (!is_whole)
        return frame_reader_count_step(reader);
    if (!vector_reserve(&owner->frames, frames.count))
        return false;
    for (size_t level = 0; level < frames.count; level++, owner->frames.count++) {
        if (!frame_reader_describe(reader, &frames.items[level], level,
                                   &owner->frames.items[level]))
            return false;
    }
    return stack_snapshot_finish_frames(snapshot, &frames, &owner->frames) &&
           read_wait(snapshot, &frames, owner) &&
           (thread_exception_complete(reader->python, &raised) ||
            survive_damage(reader->python, &reader->damage)) &&
           stack_snapshot_read_exception(snapshot, raised, &owner->raised);
}

static bool add_tasks(struct stack_snapshot *snapshot, bool is_whole)
{
    struct python *python = snapshot->reader.python;
    const char **damage = &snapshot->reader.damage;
    CLEANUP(vector_free) address_list addresses = {0};
    CLEANUP(address_map_free) struct address_map seen = {0};
    vector_for_each (interpreter, &snapshot->threads.interpreters) {
        if (!tasks_find(python, &snapshot->threads, interpreter->address, &addresses) &&
            !survive_damage(python, damage))
            return false;
    }
    if (!vector_reserve(&snapshot->owners, addresses.count))
        return false;
    vector_for_each (address, &addresses) {
        struct task task;
        if (address_map_get(&seen, *address))
            continue;
        bool is_read = address_map_put(&seen, *address, address) &&
                       task_open(python, *address, &task) &&
                       vector_push(&snapshot->owners, (struct stack_owner){0}) &&
                       read_task(snapshot, &task, is_whole,
                                 &snapshot->owners.items[snapshot->owners.count - 1]);
        if (!is_read && !survive_damage(python, damage))
            return false;
    }
    return true;
}

static int compare_tasks(const void *first, const void *second)
{
    const struct stack_owner *one = first;
    const struct stack_owner *other = second;
    if (one->is_running != other->is_running)
        return one->is_running ? -1 : 1;
    if (one->task.state != other->task.state)
        return one->task.state < other->task.state ? -1 : 1;
    int order = strverscmp(one->name ? one->name : "", other->name ? other->name : "");
    return order ? order : compare_u64(one->address, other->address);
}

static bool count_waiter(struct stack_snapshot *snapshot, address_t address)
{
    struct wait_primitive *primitive = address_map_get(&snapshot->primitives, address);
    if (!primitive && !((primitive = arena_alloc(&snapshot->reader.arena, 1, sizeof *primitive)) &&
                        stack_snapshot_read_type(snapshot, address, &primitive->type) &&
                        address_map_put(&snapshot->primitives, address, primitive)))
        return false;
    primitive->waiter_count++;
    return true;
}

static bool index_tasks(struct stack_snapshot *snapshot)
{
    vector_for_each (owner, &snapshot->owners) {
        if (!address_map_put(&snapshot->tasks, owner->address, owner))
            return false;
        vector_for_each (awaited, &owner->awaiting.primitives.awaited) {
            if (!count_waiter(snapshot, *awaited))
                return false;
        }
    }
    vector_for_each (owner, &snapshot->owners) {
        vector_for_each (entered, &owner->awaiting.primitives.entered) {
            struct wait_primitive *primitive = address_map_get(&snapshot->primitives, *entered);
            if (primitive && primitive->holder_count++ < MAX_NAMED_HOLDERS)
                primitive->holders[primitive->holder_count - 1] = owner->address;
        }
    }
    return true;
}

bool stack_wait_is_contended(const struct stack_snapshot *snapshot, const struct stack_wait *wait)
{
    vector_for_each (awaited, &wait->primitives.awaited) {
        const struct wait_primitive *primitive = address_map_get(&snapshot->primitives, *awaited);
        if (primitive->waiter_count > 1 || primitive->holder_count)
            return true;
    }
    return false;
}

/* Tasks that each wait for an object of their own are alike if those objects have one type. */
static void set_group_key(const struct stack_snapshot *snapshot, struct stack_owner *owner)
{
    const struct stack_wait *wait = &owner->awaiting;
    uint64_t key = wait->future ? (uintptr_t)wait->future_type : owner->task.state;
    bool is_contended = stack_wait_is_contended(snapshot, wait);
    vector_for_each (awaited, &wait->primitives.awaited) {
        const struct wait_primitive *primitive = address_map_get(&snapshot->primitives, *awaited);
        key = key * 131 + (is_contended ? *awaited : (uintptr_t)primitive->type);
    }
    owner->group.key = key;
    owner->group.is_refused = owner->is_running || owner->raised.value || wait->gathered.count ||
                              address_map_get(&snapshot->tasks, wait->future) ||
                              (wait->future && !wait->future_type);
}

bool stack_snapshot_read_tasks(struct stack_snapshot *snapshot)
{
    const struct stack_options *options = &snapshot->options;
    struct frame_reader *reader = &snapshot->reader;
    bool reads_all =
        options->groups_owners || options->finds_holders || options->limit == UINT64_MAX;
    if (!thread_list_make(reader->python, &snapshot->threads))
        return false;
    reader->damage = snapshot->threads.damage;
    if (!add_tasks(snapshot, reads_all))
        return false;
    vector_sort(&snapshot->owners, compare_tasks);
    for (size_t i = 0; !reads_all && i < min_u64(snapshot->owners.count, options->limit); i++) {
        struct stack_owner *owner = &snapshot->owners.items[i];
        struct task task;
        if (!(task_open(reader->python, owner->address, &task) &&
              read_task(snapshot, &task, true, owner)) &&
            !survive_damage(reader->python, &reader->damage))
            return false;
    }
    if (!index_tasks(snapshot))
        return false;
    vector_for_each (owner, &snapshot->owners)
        set_group_key(snapshot, owner);
    return stack_snapshot_choose_shown(snapshot);
}
