#include "heap/groups/by_task.h"

#include "heap/instances.h"
#include "object/string.h"
#include "runtime/stacks/snapshot.h"
#include "runtime/stdlib_values.h"

/* Where a file of code comes from, in the order in which its lines tell tasks apart. */
enum origin {
    FROM_STANDARD_LIBRARY,
    FROM_PACKAGE,
    FROM_PROGRAM,
};

struct task_sorter {
    struct membership *membership;
    struct text library;          /* the standard library's folder, with its slash */
    struct address_map by_thread; /* from a thread state to its group */
};

static void task_sorter_free(struct task_sorter *sorter)
{
    text_free(&sorter->library);
    address_map_free(&sorter->by_thread);
}

static bool find_library(struct python *python, struct text *folder)
{
    address_t file = 0;
    if (!stdlib_global(python, python->interpreter, "os", "__file__", &file) ||
        (file && !string_append(python, file, folder)))
        return false;
    const char *slash = strrchr(text_string(folder), '/');
    text_truncate(folder, slash ? (size_t)(slash - text_string(folder)) + 1 : 0);
    return true;
}

static enum origin origin_of(const struct text *library, const char *file)
{
    static const char frozen[] = "<frozen ";
    if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/"))
        return FROM_PACKAGE;
    return strncmp(file, frozen, strlen(frozen)) == 0 ||
                   (library->length && strncmp(file, library->bytes, library->length) == 0)
               ? FROM_STANDARD_LIBRARY
               : FROM_PROGRAM;
}

/* All waits end in the same few lines of a library, so this takes the program's innermost frame. */
static void append_place(const struct task_sorter *sorter, const stack_frames *frames,
                         struct text *out)
{
    const struct stack_frame *chosen = NULL;
    enum origin best = FROM_STANDARD_LIBRARY;
    vector_for_each (frame, frames) {
        enum origin origin = origin_of(&sorter->library, frame->code->file);
        if (!chosen || origin > best) {
            chosen = frame;
            best = origin;
        }
    }
    if (!chosen) {
        text_append(out, "no Python frame");
        return;
    }
    text_printf(out, "%s at %s", chosen->code->function, chosen->code->file);
    if (chosen->line != NO_LINE)
        text_printf(out, ":%d", chosen->line);
}

/* A running task's coroutines are on a thread's stack too, and stay with the task. */
static void place_object(struct membership *membership, address_t object,
                         const struct node_group *group)
{
    object_id id = object_set_id(membership->graph->heap->objects, object);
    if (id && !membership->by_id[id])
        membership->by_id[id] = group->index;
}

static bool place_owner(struct task_sorter *sorter, const struct stack_owner *owner)
{
    struct membership *membership = sorter->membership;
    bool is_thread = owner->kind == STACK_OF_THREAD;
    SCOPED_TEXT(name);
    if (!owner->address || (!is_thread && owner->task.driver))
        return true;
    append_place(sorter, &owner->frames, &name);
    struct node_group *group = membership_add_named(
        membership, membership->graph->heap->workers, &name,
        (struct node_group){.kind = GROUP_TASK, .member = is_thread ? "thread" : "task"});
    if (!group)
        return false;
    group->count++;
    place_object(membership, is_thread ? owner->thread.state->object : owner->address, group);
    if (!is_thread)
        place_object(membership, owner->task.driven, group);
    vector_for_each (frame, &owner->frames)
        place_object(membership, frame->holder, group);
    return !is_thread || address_map_put(&sorter->by_thread, owner->address, group);
}

static bool find_instances(void *heap, type_filter *is_wanted, address_list *found)
{
    return instances_list_by_type(heap, is_wanted, found);
}

static bool place_owners(struct task_sorter *sorter, bool (*read)(struct stack_snapshot *snapshot))
{
    struct heap *heap = sorter->membership->graph->heap;
    CLEANUP(stack_snapshot_free)
    struct stack_snapshot snapshot = {
        .options = {.limit = UINT64_MAX, .finder = {find_instances, heap}},
        .reader = frame_reader_start(heap->python)};
    if (!read(&snapshot))
        return false;
    vector_for_each (owner, &snapshot.owners) {
        if (!place_owner(sorter, owner))
            return false;
    }
    if (snapshot.reader.damage)
        error_set(ERROR_CORRUPT, 0, "%s", snapshot.reader.damage);
    return !snapshot.reader.damage || heap_recover(heap);
}

bool group_by_task(struct membership *membership)
{
    const struct graph *graph = membership->graph;
    CLEANUP(task_sorter_free) struct task_sorter sorter = {.membership = membership};
    if (!(find_library(graph->heap->python, &sorter.library) || heap_recover(graph->heap)) ||
        !place_owners(&sorter, stack_snapshot_read_tasks) ||
        !place_owners(&sorter, stack_snapshot_read_threads))
        return false;
    vector_for_each (root, &membership->roots) {
        const struct node_group *group = address_map_get(&sorter.by_thread, root->thread);
        membership->by_root[root - membership->roots.items] = group ? group->index : NO_GROUP;
    }
    return true;
}
