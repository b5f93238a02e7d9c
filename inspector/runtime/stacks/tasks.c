/* Reads each task as the owner of a stack, with what it waits for and who holds that. */
#include "runtime/stacks/connection_pools.h"
#include "runtime/stacks/details.h"
#include "runtime/stacks/task_holders.h"
#include "runtime/stacks/task_waits.h"
#include "runtime/waits/resolve.h"

typedef VECTOR(struct task) task_list;

static int compare_tasks(const void *first, const void *second)
{
    const struct task *one = first;
    const struct task *other = second;
    if (one->state != other->state)
        return one->state < other->state ? -1 : 1;
    if (one->kind != other->kind)
        return one->kind < other->kind ? -1 : 1;
    int order = strverscmp(one->name ? one->name : "", other->name ? other->name : "");
    return order ? order : compare_u64(one->address, other->address);
}

static bool list_tasks(struct stack_snapshot *snapshot, task_list *tasks)
{
    struct frame_reader *reader = &snapshot->reader;
    const struct stack_options *options = &snapshot->options;
    CLEANUP(vector_free) address_list addresses = {0};
    /* The greenlets come first, because the search for them may start the command over. */
    for (enum task_kind kind = TASK_KIND_COUNT; kind--;) {
        if (!(options->skipped_kinds & 1U << kind) &&
            !tasks_find(reader->python, &snapshot->threads, kind, options->finder, &addresses) &&
            !survive_damage(reader->python, &reader->damage))
            return false;
    }
    if (!vector_reserve(tasks, addresses.count))
        return false;
    vector_for_each (address, &addresses) {
        if (task_open(reader->python, *address, &tasks->items[tasks->count]))
            tasks->count++;
        else if (!survive_damage(reader->python, &reader->damage))
            return false;
    }
    /* From 3.14 asyncio lists its tasks in the order of their numbers already. */
    size_t sorted = 1;
    while (sorted < tasks->count &&
           compare_tasks(&tasks->items[sorted - 1], &tasks->items[sorted]) < 0)
        sorted++;
    if (sorted < tasks->count)
        vector_sort(tasks, compare_tasks);
    return true;
}

/* Keeps the frames that could be read. */
static bool read_stack(struct stack_snapshot *snapshot, const struct task *task,
                       struct task_stack *stack, const char **damage)
{
    struct frame_reader *reader = &snapshot->reader;
    if (!task_read_stack(reader->python, &snapshot->threads, task, stack) &&
        !survive_damage(reader->python, damage))
        return false;
    if (!reader->damage)
        reader->damage = *damage;
    return true;
}

static bool read_stack_again(struct stack_snapshot *snapshot, struct stack_owner *owner,
                             struct task_stack *stack)
{
    struct task task;
    return task_open(snapshot->reader.python, owner->address, &task) &&
           read_stack(snapshot, &task, stack, &owner->damage);
}

static bool read_task(struct task_wait_reader *waits, const struct task *task,
                      struct task_stack *stack, struct stack_owner *owner)
{
    struct stack_snapshot *snapshot = waits->snapshot;
    struct frame_reader *reader = &snapshot->reader;
    const frame_list *frames = &stack->frames;
    struct thread_exception raised = {.value = task->exception};
    *owner = (struct stack_owner){
        .kind = STACK_OF_TASK,
        .address = task->address,
        .name = task->name,
        .task = {.kind = task->kind, .state = task->state, .future = task->awaited}};
    if (!read_stack(snapshot, task, stack, &owner->damage) ||
        !vector_reserve(&owner->frames, frames->count))
        return false;
    owner->is_running = stack->thread;
    owner->task.thread_id = stack->thread ? stack->thread->id : 0;
    owner->task.driven = stack->greenlet;
    for (size_t level = 0; level < frames->count; level++, owner->frames.count++) {
        if (!frame_reader_describe(reader, &frames->items[level], level,
                                   &owner->frames.items[level]))
            return false;
    }
    return (snapshot->options.reads_locals ||
            stack_snapshot_finish_frames(snapshot, frames, &owner->frames)) &&
           task_wait_read(waits, stack, owner) &&
           (!raised.value || ((thread_exception_complete(reader->python, &raised) ||
                               survive_damage(reader->python, &reader->damage)) &&
                              stack_snapshot_read_exception(snapshot, raised, &owner->raised)));
}

/* A thread that runs its first greenlet, or only a scheduler, is for `stack` to show. */
static bool is_only_its_thread(const struct stack_owner *owner)
{
    return owner->task.kind == TASK_GREENLET && owner->is_running &&
           (owner->wait.level == owner->frames.count ||
            (owner->name && strcmp(owner->name, MAIN_GREENLET_NAME) == 0));
}

static bool add_owners(struct stack_snapshot *snapshot, const task_list *tasks)
{
    struct frame_reader *reader = &snapshot->reader;
    const char *wanted = snapshot->options.only_task;
    CLEANUP(task_wait_reader_free) struct task_wait_reader waits = {.snapshot = snapshot};
    CLEANUP(task_stack_free) struct task_stack stack = {0};
    bool has_greenlets = false;
    bool has_wanted = !wanted;
    vector_for_each (task, tasks)
        has_greenlets |= task->kind == TASK_GREENLET;
    if (!vector_reserve(&snapshot->owners, tasks->count) ||
        (has_greenlets && !task_wait_reader_find_wakers(&waits)))
        return false;
    struct stack_owner *waiting = snapshot->owners.items;
    vector_for_each (task, tasks) {
        struct stack_owner *owner = &snapshot->owners.items[snapshot->owners.count++];
        if (!read_task(&waits, task, &stack, owner) &&
            !survive_damage(reader->python, &reader->damage))
            return false;
        owner->is_left_out = wanted ? !task_is_called(task, wanted) : is_only_its_thread(owner);
        has_wanted |= !owner->is_left_out;
        if (owner->is_running) {
            struct stack_owner running = *owner;
            memmove(waiting + 1, waiting, (size_t)(owner - waiting) * sizeof *owner);
            *waiting++ = running;
        }
    }
    return has_wanted || task_fail_not_found(wanted);
}

/* The task that drives a greenlet has its frames and its wait, so a summary shows only the task. */
static bool index_tasks(struct stack_snapshot *snapshot)
{
    vector_for_each (owner, &snapshot->owners) {
        if (!address_map_put(&snapshot->tasks, owner->address, owner))
            return false;
    }
    vector_for_each (owner, &snapshot->owners) {
        struct stack_owner *greenlet =
            owner->task.driven ? address_map_get(&snapshot->tasks, owner->task.driven) : NULL;
        if (greenlet) {
            greenlet->task.driver = owner;
            greenlet->is_left_out |=
                snapshot->options.groups_owners && !snapshot->options.only_task;
        }
    }
    return true;
}

static bool add_locals(struct stack_snapshot *snapshot)
{
    CLEANUP(task_stack_free) struct task_stack stack = {0};
    uint64_t room = snapshot->options.groups_owners ? UINT64_MAX : snapshot->options.limit;
    vector_for_each (owner, &snapshot->owners) {
        if (owner->is_left_out || !room)
            continue;
        room--;
        if (!(read_stack_again(snapshot, owner, &stack) &&
              (stack.frames.count < owner->frames.count ||
               stack_snapshot_finish_frames(snapshot, &stack.frames, &owner->frames))) &&
            !survive_damage(snapshot->reader.python, &snapshot->reader.damage))
            return false;
    }
    return true;
}

/* Tasks that each wait for an object of their own are alike if those objects have one type. */
static void set_group_key(struct stack_owner *owner)
{
    owner->group.key =
        hash_mix(hash_mix(owner->task.kind, owner->task.state), (uintptr_t)owner->wait.type);
    owner->group.is_refused = owner->is_running || owner->raised.value || owner->damage;
}

bool stack_snapshot_read_tasks(struct stack_snapshot *snapshot)
{
    CLEANUP(vector_free) task_list tasks = {0};
    if (!thread_list_make(snapshot->reader.python, &snapshot->threads))
        return false;
    snapshot->reader.damage = snapshot->threads.damage;
    if (!list_tasks(snapshot, &tasks) || !add_owners(snapshot, &tasks) || !index_tasks(snapshot) ||
        !task_holders_find(snapshot) || !connection_pools_find_waits(snapshot) ||
        !waits_resolve(snapshot) || (snapshot->options.reads_locals && !add_locals(snapshot)))
        return false;
    vector_for_each (owner, &snapshot->owners)
        set_group_key(owner);
    return stack_snapshot_choose_shown(snapshot);
}
