#include "command/threads/commands.h"
#include "command/threads/frames.h"
#include "command/threads/likeness.h"
#include "command/threads/steady.h"
#include "command/threads/task_picture.h"

enum {
    FRAME_INDENT = 2
};

static void name_task(struct report *report, const struct task_pictures *pictures,
                      const struct kept_ref *value)
{
    const struct task_picture *picture = address_map_get(&pictures->by_address, value->address);
    if (picture && picture->task.name)
        report_span(report, STYLE_NAME, "\"%s\" ", picture->task.name);
    if (picture)
        report_span(report, STYLE_PLAIN, "at " ADDRESS, value->address);
    else
        report_span(report, STYLE_PLAIN, "%s", text_string(&value->repr));
}

static void name_tasks(struct report *report, const struct task_pictures *pictures,
                       const struct kept_ref *const *values, size_t count)
{
    for (size_t i = 0; i < min_u64(count, MOST_NAMED); i++) {
        report_span(report, STYLE_PLAIN, "%s", i ? ", " : "");
        name_task(report, pictures, values[i]);
    }
    report_span(report, STYLE_PLAIN, "%s", count > MOST_NAMED ? ", …" : "");
}

/* Whether another task waits for one of the same locks or queues, or some task holds one. */
static bool is_contended(const struct task_pictures *pictures, const struct task_picture *picture)
{
    vector_for_each (awaited, &picture->waiting_for) {
        const struct primitive_picture *primitive =
            address_map_get(&pictures->primitives, (*awaited)->address);
        if (primitive->waiter_count > 1 || primitive->holder_count)
            return true;
    }
    return false;
}

/* What a task alone waits for sets it apart no more than its name does; its type counts. */
static uint64_t trait_of(const struct task_pictures *pictures, const struct task_picture *picture)
{
    uint64_t trait = picture->awaited ? (uintptr_t)picture->awaited->type : picture->task.state;
    bool by_address = is_contended(pictures, picture);
    vector_for_each (awaited, &picture->waiting_for)
        trait = trait * 131 + (by_address ? (*awaited)->address : (uintptr_t)(*awaited)->type);
    return trait;
}

static bool group_tasks(struct task_pictures *pictures)
{
    CLEANUP(address_map_free) struct address_map groups = {0};
    vector_for_each (picture, &pictures->tasks) {
        bool stands_out = picture->is_running || picture->exception || picture->gathered.count ||
                          address_map_get(&pictures->by_address, picture->task.awaited) ||
                          (picture->awaited && !picture->awaited->type);
        picture->likeness = (struct likeness){
            .owner = picture, .frames = &picture->frames, .trait = trait_of(pictures, picture)};
        if (!stands_out && !likeness_join(&groups, &picture->likeness))
            return false;
    }
    return true;
}

static const struct task_picture *task_of(const struct likeness *likeness)
{
    return likeness->owner;
}

static void report_heading(struct report *report, const struct task_pictures *pictures,
                           const struct task_picture *picture)
{
    const struct likeness *alike = picture->likeness.next;
    if (alike)
        report_span(report, STYLE_HEADING, "%zu tasks: ", picture->likeness.follower_count + 1);
    else
        report_span(report, STYLE_HEADING, "Task ");
    name_task(report, pictures, picture->object);
    for (size_t named = 1; alike && named < MOST_NAMED; named++, alike = alike->next) {
        report_span(report, STYLE_PLAIN, ", ");
        name_task(report, pictures, task_of(alike)->object);
    }
    report_span(report, STYLE_PLAIN, "%s  ", alike ? ", …" : "");
    if (picture->thread)
        report_line(report, STYLE_WARNING, "running in thread %d", picture->thread);
    else if (picture->is_running)
        report_line(report, STYLE_WARNING, "running");
    else
        report_line(report, STYLE_PLAIN, "%s", future_state_name(picture->task.state));
}

static void report_shared_primitives(struct report *report, const struct task_pictures *pictures,
                                     const ref_list *awaited)
{
    for (size_t i = 0; i < awaited->count; i++) {
        const struct kept_ref *value = awaited->items[i];
        const struct primitive_picture *primitive =
            address_map_get(&pictures->primitives, value->address);
        report_span(report, STYLE_PLAIN, "%s", i ? ", for " : "");
        report_span(report, STYLE_TYPE, "%s", value->type ? value->type : "no object");
        report_span(report, STYLE_PLAIN, " at " ADDRESS "%s", value->address,
                    primitive->holder_count ? ", entered by " : "");
        name_tasks(report, pictures, primitive->holders, primitive->holder_count);
    }
}

/* In the order in which the heading names their tasks. */
static void report_own_primitives(struct report *report, const struct task_picture *picture)
{
    size_t outermost = picture->waiting_for.count - 1;
    const char *type = picture->waiting_for.items[outermost]->type;
    const struct likeness *alike = &picture->likeness;
    report_span(report, STYLE_PLAIN, "one %s each, at", type ? type : "object");
    for (size_t named = 0; alike && named < MOST_NAMED; named++, alike = alike->next) {
        const ref_list *awaited = &task_of(alike)->waiting_for;
        if (awaited->count)
            report_span(report, STYLE_PLAIN, "%s " ADDRESS, named ? "," : "",
                        awaited->items[awaited->count - 1]->address);
    }
    report_span(report, STYLE_PLAIN, "%s", alike ? ", …" : "");
}

static void report_wait(struct report *report, const struct task_pictures *pictures,
                        const struct task_picture *picture)
{
    if (picture->exception)
        report_line(report, STYLE_WARNING, "  raised %s", text_string(&picture->exception->repr));
    if (!picture->awaited)
        return;
    report_span(report, STYLE_PLAIN, "  awaiting ");
    if (picture->waiting_for.count) {
        if (picture->likeness.next && !is_contended(pictures, picture))
            report_own_primitives(report, picture);
        else
            report_shared_primitives(report, pictures, &picture->waiting_for);
    } else if (picture->likeness.next) {
        report_span(report, STYLE_PLAIN, "one %s each", picture->awaited->type);
    } else if (picture->gathered.count) {
        report_span(report, STYLE_PLAIN, "gather() of %zu: ", picture->gathered.count);
        name_tasks(report, pictures, picture->gathered.items, picture->gathered.count);
    } else {
        bool is_task = address_map_get(&pictures->by_address, picture->task.awaited);
        report_span(report, STYLE_PLAIN, "%s", is_task ? "task " : "");
        name_task(report, pictures, picture->awaited);
    }
    report_line_end(report);
}

static void report_refs(struct report *report, const char *key, const ref_list *values)
{
    report_begin_list(report, key);
    vector_for_each (value, values)
        kept_ref_report(report, NULL, *value);
    report_end(report);
}

static void report_task(struct report *report, const struct task_pictures *pictures,
                        const struct task_picture *picture)
{
    report_heading(report, pictures, picture);
    report_wait(report, pictures, picture);
    kept_ref_report(report, "object", picture->object);
    report_string(report, "name", picture->task.name);
    report_string(report, "state", future_state_name(picture->task.state));
    if (picture->thread)
        report_integer(report, "running_in", picture->thread);
    else
        report_null(report, "running_in");
    picture_report_all(report, "frames", &picture->frames, FRAME_INDENT);
    kept_ref_report(report, "awaiting", picture->awaited);
    report_refs(report, "gathering", &picture->gathered);
    report_refs(report, "waiting_for", &picture->waiting_for);
    report_refs(report, "entered", &picture->entered);
    kept_ref_report(report, "exception", picture->exception);
    picture_report_all(report, "traceback", &picture->traceback, FRAME_INDENT);
}

static void report_tasks(struct report *report, const struct task_pictures *pictures)
{
    report_begin_table(report, "tasks", NULL);
    vector_for_each (picture, &pictures->tasks) {
        if (picture->likeness.follows || !report_begin_row(report))
            continue;
        if (picture != pictures->tasks.items)
            report_line_end(report);
        report_task(report, pictures, picture);
        report_end(report);
    }
    report_end(report);
    if (!pictures->tasks.count)
        report_line(report, STYLE_FAINT, "No asyncio tasks.");
}

static bool run(struct request *request)
{
    CLEANUP(album_free) struct album album = frames_album(request);
    struct task_pictures pictures = {0};
    bool read = steady_read(&album, (struct steady_reader){task_pictures_take, task_pictures_free,
                                                           &pictures}) &&
                (frames_show_all(request) || group_tasks(&pictures));
    vector_for_each (picture, &pictures.tasks)
        read = read && frames_find_sources(&album, &picture->frames) &&
               frames_find_sources(&album, &picture->traceback);
    if (read)
        report_tasks(request->report, &pictures);
    task_pictures_free(&pictures);
    return read;
}

const struct command tasks_command = {
    .name = "tasks",
    .usage = "",
    .question = "What is each asyncio task waiting for?",
    .help = "Lists the tasks of every event loop, each with its state, its chain of coroutines,\n"
            "innermost first, and the lock, queue, future or task that it waits for.\n"
            "Other commands reach a task's variable as ADDRESS._coro.cr_frame.f_locals['name'].",
    .examples = "obhead tasks 4711\n"
                "obhead tasks core.4711 --locals --all",
    .text_rows = 200,
    .options = {FRAME_OPTIONS},
    .run = run,
};
