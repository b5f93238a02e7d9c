#include "command/debugger/selection.h"

#include "command/session.h"
#include "object/dict.h"
#include "object/frames/variables.h"
#include "object/string.h"
#include "runtime/eval_frames.h"

/* Finds the innermost Python frame that the selected native frame, or one of its callers, runs. */
static bool find_level(struct python *python, const struct thread_list *list,
                       const struct thread *thread, const struct obhead_position *position,
                       struct frame_selection *selection)
{
    size_t count = selection->stack.frames.count;
    CLEANUP(free_pointer) size_t *places = calloc(count, sizeof *places);
    CLEANUP(free_pointer)
    struct native_frame *frames = calloc(position->frame_count, sizeof *frames);
    if (!places || !frames)
        return fail_no_memory();
    for (size_t i = 0; i < position->frame_count; i++)
        frames[i] = (struct native_frame){.call_site = position->frames[i].instruction,
                                          .sp = position->frames[i].stack_pointer};
    struct native_stack native = {.frames = frames, .count = position->frame_count};
    if (!eval_frames_find(python, list, thread, &selection->stack, &native, places))
        return false;
    size_t *level = &selection->place.level;
    while (*level + 1 < count && places[*level] + 1 < position->frame_count)
        ++*level;
    return true;
}

static bool fail_no_frames(const char *damage)
{
    if (damage)
        return fail(ERROR_CORRUPT, "%s", damage);
    return fail(ERROR_NOT_FOUND,
                "this thread runs no Python code; `obhead stack` shows those that do");
}

bool selection_read(struct request *request, struct frame_selection *selection)
{
    const struct obhead_host *host = &request->session->host;
    struct obhead_position position = {0};
    char reason[OBHEAD_REASON_SIZE] = "this debugger has selected no frame";
    if (!host->locate || !host->locate(host->context, &position, reason) || !position.frame_count)
        return fail(ERROR_NOT_FOUND, "%s", reason);

    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!thread_list_make(request->python, &list))
        return false;
    const struct thread *thread =
        thread_list_find(request->python, &list, position.thread_id, position.thread_pointer);
    if (thread && !stack_read(request->python, thread, &selection->stack))
        return false;
    if (!selection->stack.frames.count)
        return fail_no_frames(thread ? selection->stack.damage : list.damage);

    const struct chosen_frame *chosen = &request->session->chosen_frame;
    selection->place.thread_id = position.thread_id;
    selection->place.stack_pointer = position.frames[position.frame_count - 1].stack_pointer;
    selection->is_chosen = chosen->thread_id == position.thread_id &&
                           chosen->stack_pointer == selection->place.stack_pointer &&
                           chosen->level < selection->stack.frames.count;
    if (!selection->is_chosen)
        return find_level(request->python, &list, thread, &position, selection);
    selection->place.level = chosen->level;
    return true;
}

void selection_choose(struct request *request, struct frame_selection *selection, size_t level)
{
    selection->place.level = level;
    selection->is_chosen = true;
    request->session->chosen_frame = selection->place;
}

void selection_free(struct frame_selection *selection)
{
    stack_free(&selection->stack);
}

/* A function's local hides a global even while it is not bound. */
static bool declares(struct python *python, const struct frame *frame, const char *name)
{
    struct code code;
    struct code_variable variable;
    bool is_equal = false;
    bool going = !frame->namespace && code_open(python, frame->code, &code);
    for (uint32_t i = 0; going && !is_equal && i < code.variable_count; i++)
        going = code_variable(python, &code, i, &variable) &&
                string_equals(python, variable.name, name, strlen(name), &is_equal);
    return is_equal;
}

struct selected_name selection_find_name(struct request *request, const char *path)
{
    struct python *python = request->python;
    CLEANUP(selection_free) struct frame_selection selection = {0};
    CLEANUP(free_pointer) char *name = strndup(path, identifier_length(path));
    struct variable local;
    struct dict_entry global;
    if (!(name || fail_no_memory()) || !*name || !strchr(".[", path[strlen(name)]) ||
        !selection_read(request, &selection) ||
        !variables_find(python, selection_frame(&selection), name, &local))
        return (struct selected_name){0};
    if (local.value || declares(python, selection_frame(&selection), name))
        return (struct selected_name){true, selection.is_chosen, local.value};
    if (dict_find(python, selection_frame(&selection)->globals, name, &global) && global.value)
        return (struct selected_name){true, selection.is_chosen, global.value};
    return (struct selected_name){0};
}

bool selection_follow_name(struct request *request, struct selected_name name, const char *path,
                           struct path_end *end)
{
    size_t length = identifier_length(path);
    if (!name.value)
        return fail(ERROR_NOT_FOUND,
                    "the local '%.*s' has no value here; `obhead locals` lists those that do",
                    (int)length, path);
    return path_follow(request->python, name.value, path, length, end);
}
