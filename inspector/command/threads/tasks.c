#include "command/threads/commands.h"
#include "command/threads/frames.h"
#include "command/threads/likeness.h"
#include "command/threads/steady.h"
#include "command/threads/task_picture.h"

enum {
    FRAME_INDENT = 2,
    MOST_NAMED = 4, /* in a heading, or of those gathered */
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

/* Which plain future a task awaits sets it apart no more than its name does. */
static bool group_tasks(struct task_pictures *pictures)
{
    CLEANUP(address_map_free) struct address_map groups = {0};
    vector_for_each (picture, &pictures->tasks) {
        bool stands_out = picture->is_running || picture->exception || picture->gathered.count ||
                          address_map_get(&pictures->by_address, picture->task.awaited) ||
                          (picture->awaited && !picture->awaited->type);
        uint64_t trait = picture->awaited ? (uintptr_t)picture->awaited->type : picture->task.state;
        picture->likeness =
            (struct likeness){.owner = picture->object, .frames = &picture->frames, .trait = trait};
        if (!stands_out && !likeness_join(&groups, &picture->likeness))
            return false;
    }
    return true;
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
        name_task(report, pictures, alike->owner);
    }
    report_span(report, STYLE_PLAIN, "%s  ", alike ? ", …" : "");
    if (picture->thread)
        report_line(report, STYLE_WARNING, "running in thread %d", picture->thread);
    else if (picture->is_running)
        report_line(report, STYLE_WARNING, "running");
    else
        report_line(report, STYLE_PLAIN, "%s", future_state_name(picture->task.state));
}

static void report_wait(struct report *report, const struct task_pictures *pictures,
                        const struct task_picture *picture)
{
    if (picture->exception)
        report_line(report, STYLE_WARNING, "  raised %s", text_string(&picture->exception->repr));
    if (!picture->awaited)
        return;
    report_span(report, STYLE_PLAIN, "  awaiting ");
    if (picture->likeness.next) {
        report_span(report, STYLE_PLAIN, "one %s each", picture->awaited->type);
    } else if (picture->gathered.count) {
        report_span(report, STYLE_PLAIN, "gather() of %zu: ", picture->gathered.count);
        for (size_t i = 0; i < min_u64(picture->gathered.count, MOST_NAMED); i++) {
            report_span(report, STYLE_PLAIN, "%s", i ? ", " : "");
            name_task(report, pictures, picture->gathered.items[i]);
        }
        report_span(report, STYLE_PLAIN, "%s", picture->gathered.count > MOST_NAMED ? ", …" : "");
    } else {
        bool is_task = address_map_get(&pictures->by_address, picture->task.awaited);
        report_span(report, STYLE_PLAIN, "%s", is_task ? "task " : "");
        name_task(report, pictures, picture->awaited);
    }
    report_line_end(report);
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
    report_begin_list(report, "gathering");
    vector_for_each (future, &picture->gathered)
        kept_ref_report(report, NULL, *future);
    report_end(report);
    kept_ref_report(report, "exception", picture->exception);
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
        read = read && frames_find_sources(&album, &picture->frames);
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
            "innermost first, and the future or task that will wake it.",
    .examples = "obhead tasks 4711\n"
                "obhead tasks core.4711 --locals --all",
    .text_rows = 200,
    .options = {FRAME_OPTIONS},
    .run = run,
};
