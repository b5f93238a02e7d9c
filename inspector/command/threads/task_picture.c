#include "command/threads/task_picture.h"

#include "command/threads/frames.h"
#include "object/kind.h"
#include "runtime/primitives.h"

static bool take_optional(struct album *album, address_t address, const struct kept_ref **value)
{
    return !address || (*value = picture_value(album, address));
}

static bool take_all(struct album *album, const task_addresses *addresses, ref_list *values)
{
    vector_for_each (address, addresses) {
        const struct kept_ref *value = picture_value(album, *address);
        if (!value || !vector_push(values, value))
            return false;
    }
    return true;
}

static bool take_gathered(struct album *album, struct task_picture *picture)
{
    CLEANUP(vector_free) task_addresses futures = {0};
    return future_list_gathered(album->request->python, picture->task.awaited, &futures) &&
           take_all(album, &futures, &picture->gathered);
}

static bool take_primitives(struct album *album, const frame_list *frames,
                            struct task_picture *picture)
{
    CLEANUP(primitives_free) struct primitives found = {0};
    return primitives_find(album->request->python, frames, &found) &&
           (!picture->awaited || take_all(album, &found.awaited, &picture->waiting_for)) &&
           take_all(album, &found.entered, &picture->entered);
}

static bool take_frames(struct album *album, const struct thread_list *threads,
                        struct task_picture *picture)
{
    struct python *python = album->request->python;
    CLEANUP(vector_free) frame_list frames = {0};
    const struct thread *thread = NULL;
    if ((!task_frames(python, threads, &picture->task, &frames, &thread) &&
         !survive_damage(python, &album->damage)) ||
        !vector_reserve(&picture->frames, frames.count))
        return false;
    for (size_t level = 0; level < frames.count; level++) {
        if (!picture_frame(album, &frames.items[level], level, &picture->frames.items[level]))
            return false;
        picture->frames.count++;
    }
    picture->is_running = thread != NULL;
    picture->thread = thread ? thread->id : 0;
    return frames_finish(album, &frames, &picture->frames) &&
           (picture->is_running || take_primitives(album, &frames, picture));
}

static bool take_exception(struct album *album, struct task_picture *picture)
{
    struct python *python = album->request->python;
    struct object exception;
    address_t traceback = 0;
    if (!picture->task.exception)
        return true;
    return take_optional(album, picture->task.exception, &picture->exception) &&
           object_open(python, picture->task.exception, &exception) &&
           (exception.type->kind != &exception_kind ||
            read_field(python, exception.address, python->layout->exception.traceback,
                       &traceback)) &&
           (traceback == python->none ||
            frames_take_traceback(album, traceback, &picture->traceback));
}

static bool take_task(struct album *album, const struct thread_list *threads, address_t address,
                      struct task_pictures *pictures)
{
    struct task_picture opened = {0};
    if (!task_open(album->request->python, address, &opened.task) ||
        !take_optional(album, address, &opened.object) || !vector_push(&pictures->tasks, opened))
        return false;
    struct task_picture *picture = &pictures->tasks.items[pictures->tasks.count - 1];
    return take_optional(album, picture->task.awaited, &picture->awaited) &&
           take_frames(album, threads, picture) && take_gathered(album, picture) &&
           take_exception(album, picture);
}

static bool find_tasks(struct album *album, const struct thread_list *threads,
                       task_addresses *addresses)
{
    struct python *python = album->request->python;
    vector_for_each (interpreter, &threads->interpreters) {
        if (!tasks_find(python, threads, interpreter->address, addresses) &&
            !survive_damage(python, &album->damage))
            return false;
    }
    return true;
}

static int compare_tasks(const void *first, const void *second)
{
    const struct task_picture *one = first;
    const struct task_picture *other = second;
    if (one->is_running != other->is_running)
        return one->is_running ? -1 : 1;
    if (one->task.state != other->task.state)
        return one->task.state < other->task.state ? -1 : 1;
    int order =
        strverscmp(one->task.name ? one->task.name : "", other->task.name ? other->task.name : "");
    return order ? order : one->task.address < other->task.address ? -1 : 1;
}

static bool count_waiter(struct album *album, address_t address, struct address_map *primitives)
{
    struct primitive_picture *primitive = address_map_get(primitives, address);
    if (!primitive && !((primitive = arena_alloc(&album->arena, 1, sizeof *primitive)) &&
                        address_map_put(primitives, address, primitive)))
        return false;
    primitive->waiter_count++;
    return true;
}

static bool index_tasks(struct album *album, struct task_pictures *pictures)
{
    vector_for_each (picture, &pictures->tasks) {
        if (!address_map_put(&pictures->by_address, picture->task.address, picture))
            return false;
        vector_for_each (awaited, &picture->waiting_for) {
            if (!count_waiter(album, (*awaited)->address, &pictures->primitives))
                return false;
        }
    }
    vector_for_each (picture, &pictures->tasks) {
        vector_for_each (entered, &picture->entered) {
            struct primitive_picture *primitive =
                address_map_get(&pictures->primitives, (*entered)->address);
            if (primitive && primitive->holder_count++ < MOST_NAMED)
                primitive->holders[primitive->holder_count - 1] = picture->object;
        }
    }
    return true;
}

bool task_pictures_take(struct album *album, void *result)
{
    struct task_pictures *pictures = result;
    struct python *python = album->request->python;
    CLEANUP(thread_list_free) struct thread_list threads = {0};
    CLEANUP(vector_free) task_addresses addresses = {0};
    CLEANUP(address_map_free) struct address_map seen = {0};
    if (!thread_list_make(python, &threads))
        return false;
    album->damage = threads.damage;
    if (!find_tasks(album, &threads, &addresses))
        return false;
    vector_for_each (address, &addresses) {
        if (address_map_get(&seen, *address))
            continue;
        if (!address_map_put(&seen, *address, address) ||
            (!take_task(album, &threads, *address, pictures) &&
             !survive_damage(python, &album->damage)))
            return false;
    }
    vector_sort(&pictures->tasks, compare_tasks);
    return index_tasks(album, pictures);
}

void task_pictures_free(void *result)
{
    struct task_pictures *pictures = result;
    vector_for_each (picture, &pictures->tasks) {
        vector_free(&picture->gathered);
        vector_free(&picture->waiting_for);
        vector_free(&picture->entered);
        vector_free(&picture->frames);
        vector_free(&picture->traceback);
    }
    vector_free(&pictures->tasks);
    address_map_free(&pictures->by_address);
    address_map_free(&pictures->primitives);
}
