#include "runtime/locals.h"

#include "object/attributes/frame_path.h"
#include "object/frames/variables.h"
#include "object/string.h"
#include "runtime/tasks.h"

#include <ctype.h>

/* The thread or task and the frame that a path names. A part that was left out is NULL. */
struct wanted {
    const char *owner;
    const char *frame;
    const char *variable;
    size_t variable_start;
};

struct match {
    bool exists;
    bool has_variable;
    const struct thread *thread; /* NULL for a task */
    struct task task;
    size_t level;
    struct frame frame;
};

struct search {
    struct python *python;
    const char *path;
    struct wanted wanted;
    struct thread_list threads; /* which has the damage */
    bool has_owner;
    struct match best;
};

void locals_format(struct text *out, const struct thread *thread, size_t level)
{
    text_append_char(out, LOCAL_PATH_MARK);
    thread_format(out, thread);
    text_printf(out, "/%zu:", level);
}

/* Only the names that asyncio makes up are known to be unique. */
void locals_format_task(struct text *out, address_t task, const char *name, size_t level)
{
    size_t prefix = strlen(TASK_NAME_PREFIX);
    bool is_numbered = name && strncmp(name, TASK_NAME_PREFIX, prefix) == 0 &&
                       !name[prefix + strspn(name + prefix, "0123456789")];
    text_append_char(out, LOCAL_PATH_MARK);
    if (is_numbered)
        text_append(out, name);
    else
        text_printf(out, ADDRESS, task);
    text_printf(out, "/%zu:", level);
}

/* Follows a path from the name of one of this frame's variables at `path[start]`. */
static bool follow_from_frame(struct python *python, const struct frame *frame, const char *path,
                              size_t start, struct path_end *end)
{
    SCOPED_TEXT(name);
    text_append_bytes(&name, path + start, identifier_length(path + start));
    size_t rest = start + name.length;
    return text_check(&name) && frame_path_variable(python, frame, text_string(&name), end) &&
           (!path[rest] || path_follow(python, end->value.object, path, rest, end));
}

/* A key may hold any character, so the frame's part ends before the first bracket. */
static bool parse(const char *path, struct arena *arena, struct wanted *wanted)
{
    const char *start = path + 1;
    const char *colon = memrchr(start, ':', strcspn(start, "["));
    const char *slash = colon ? memrchr(start, '/', colon - start) : NULL;
    const char *frame = slash ? slash + 1 : start;
    const char *variable = colon ? colon + 1 : start;
    if (!identifier_length(variable))
        return fail(ERROR_USAGE,
                    "%s names no variable; write @order, @FUNCTION:order or @THREAD/LEVEL:order",
                    path);
    wanted->variable_start = variable - path;
    return (wanted->variable = arena_copy(arena, variable, identifier_length(variable))) &&
           (!slash || (wanted->owner = arena_copy(arena, start, slash - start))) &&
           (!colon || frame == colon || (wanted->frame = arena_copy(arena, frame, colon - frame)));
}

static bool is_wanted_frame(struct python *python, const char *wanted, const struct frame *frame,
                            size_t level, bool *is_wanted)
{
    const struct layout *layout = python->layout;
    *is_wanted = !wanted;
    if (wanted && !wanted[strspn(wanted, "0123456789")]) {
        *is_wanted = strtoull(wanted, NULL, 10) == level;
        return true;
    }
    struct field names[] = {layout->code.name, layout->code.qualname};
    for (size_t i = 0; wanted && i < COUNT_OF(names) && names[i].present && !*is_wanted; i++) {
        address_t name = 0;
        if (!read_field(python, frame->code, names[i], &name) ||
            !string_equals(python, name, wanted, strlen(wanted), is_wanted))
            return false;
    }
    return true;
}

static void format_match(struct text *out, const struct match *match, const char *variable)
{
    if (match->thread)
        locals_format(out, match->thread, match->level);
    else
        locals_format_task(out, match->task.address, match->task.name, match->level);
    text_append(out, variable);
}

static bool fail_ambiguous(const struct search *search, const struct match *other)
{
    SCOPED_TEXT(choices);
    format_match(&choices, &search->best, search->wanted.variable);
    text_append(&choices, " or ");
    format_match(&choices, other, search->wanted.variable);
    return fail(ERROR_USAGE, "%s fits more than one %s; name one, as in %s", search->path,
                other->thread ? "thread" : "task", text_string(&choices));
}

/* Finds the innermost wanted frame that has the variable, or else the innermost one named. A frame
 * of a greenlet is also among those of the task that drives it. */
static bool search_frames(struct search *search, const frame_list *frames, struct match match)
{
    const struct wanted *wanted = &search->wanted;
    search->has_owner = true;
    for (size_t level = 0; level < frames->count && !match.has_variable; level++) {
        const struct frame *frame = &frames->items[level];
        struct variable variable = {0};
        bool is_wanted = false;
        if (!is_wanted_frame(search->python, wanted->frame, frame, level, &is_wanted) ||
            (is_wanted && !variables_find(search->python, frame, wanted->variable, &variable)))
            return false;
        if (variable.value || (is_wanted && wanted->frame && !match.exists))
            match = (struct match){true, variable.value, match.thread, match.task, level, *frame};
    }
    if (match.has_variable && search->best.has_variable)
        return match.frame.address == search->best.frame.address || fail_ambiguous(search, &match);
    if (match.has_variable || !search->best.exists)
        search->best = match;
    return true;
}

static bool search_threads(struct search *search)
{
    vector_for_each (thread, &search->threads.threads) {
        CLEANUP(stack_free) struct stack stack = {0};
        if (search->wanted.owner && !thread_is_called(thread, search->wanted.owner))
            continue;
        if (!stack_read(search->python, thread, &stack) ||
            !search_frames(search, &stack.frames, (struct match){.thread = thread}))
            return false;
        if (stack.damage)
            search->threads.damage = stack.damage;
    }
    return true;
}

static bool search_task(struct search *search, const struct task *task)
{
    CLEANUP(task_stack_free) struct task_stack stack = {0};
    return (task_read_stack(search->python, &search->threads, task, &stack) ||
            survive_damage(search->python, &search->threads.damage)) &&
           search_frames(search, &stack.frames, (struct match){.task = *task});
}

static bool search_tasks(struct search *search, enum task_kind kind, struct instance_finder finder)
{
    struct python *python = search->python;
    CLEANUP(vector_free) address_list tasks = {0};
    if (!tasks_find(python, &search->threads, kind, finder, &tasks) &&
        !survive_damage(python, &search->threads.damage))
        return false;
    vector_for_each (address, &tasks) {
        struct task task;
        if (task_open(python, *address, &task)
                ? (!search->wanted.owner || task_is_called(&task, search->wanted.owner)) &&
                      !search_task(search, &task)
                : !survive_damage(python, &search->threads.damage))
            return false;
    }
    return true;
}

static bool fail_no_frame(const struct search *search)
{
    const struct wanted *wanted = &search->wanted;
    if (search->threads.damage)
        return fail(ERROR_CORRUPT,
                    "%s was not found, and not every frame could be read: %s; `obhead stack` and "
                    "`obhead tasks` show those that could",
                    search->path, search->threads.damage);
    if (wanted->owner && !search->has_owner)
        return fail(ERROR_NOT_FOUND,
                    "no thread has the id or name '%s', and no task has; `obhead stack` and "
                    "`obhead tasks` list them",
                    wanted->owner);
    if (wanted->frame)
        return fail(ERROR_NOT_FOUND,
                    "no frame is at level or in function '%s'; `obhead stack` and `obhead tasks` "
                    "list the frames",
                    wanted->frame);
    return fail(ERROR_NOT_FOUND,
                "no frame has a variable '%s' in any thread or task; `obhead stack --locals` and "
                "`obhead tasks --locals` list them",
                wanted->variable);
}

/* A level alone, as in @2:name, means a thread's. */
static bool has_answer(const struct search *search)
{
    const struct wanted *wanted = &search->wanted;
    if (wanted->owner)
        return search->has_owner;
    return search->best.has_variable || (wanted->frame && isdigit((unsigned char)*wanted->frame));
}

static bool find_frame(struct search *search, struct instance_finder finder)
{
    const char *owner = search->wanted.owner;
    struct task task;
    if (!thread_list_make(search->python, &search->threads) || !search_threads(search))
        return false;
    /* An address needs no list of tasks. */
    if (owner && !has_answer(search) && strncasecmp(owner, "0x", 2) == 0) {
        bool is_task = task_open(search->python, strtoull(owner, NULL, 16), &task) &&
                       task_is_called(&task, owner) &&
                       (task.coroutine || task.kind == TASK_GREENLET);
        if (is_task && !search_task(search, &task))
            return false;
    }
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT && !has_answer(search); kind++) {
        if (!search_tasks(search, kind, finder))
            return false;
    }
    return search->best.exists || fail_no_frame(search);
}

bool locals_follow_marked_path(struct python *python, struct instance_finder finder,
                               const char *path, struct path_end *end)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct search search = {.python = python, .path = path};
    bool is_found = parse(path, &arena, &search.wanted) && find_frame(&search, finder);
    thread_list_free(&search.threads);
    return is_found &&
           follow_from_frame(python, &search.best.frame, path, search.wanted.variable_start, end);
}
