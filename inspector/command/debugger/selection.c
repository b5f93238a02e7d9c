#include "command/debugger/selection.h"

#include "command/session.h"
#include "object/dict.h"
#include "object/variables.h"

/* Python/ceval.c. In 3.x, PyEval_EvalFrameEx only calls the other. */
static bool is_in_evaluation_loop(struct python *python, address_t instruction)
{
    const char *loop =
        python->features.python2 ? "PyEval_EvalFrameEx" : "_PyEval_EvalFrameDefault";
    struct symbol symbol;
    return target_symbol_at(python->target, instruction, &symbol) && symbol.name &&
           !strncmp(symbol.name, loop, strlen(loop));
}

static size_t level_at(struct python *python, const frame_list *frames,
                       const struct obhead_position *position)
{
    size_t level = 0;
    if (frames->items[0].c_stack) {
        while (level < frames->count && frames->items[level].c_stack < position->stack_pointer)
            level++;
    } else {
        /* Before 3.11, each frame has a call of the loop to itself. */
        for (size_t i = 0; i < position->inner_call_count; i++)
            level += is_in_evaluation_loop(python, position->inner_calls[i]);
    }
    return min_u64(level, frames->count - 1);
}

static bool read_stack(struct python *python, pid_t thread_id, struct stack *stack)
{
    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!thread_list_make(python, &list))
        return false;
    const struct thread *thread = thread_list_find(&list, thread_id);
    if (thread && !stack_read(python, thread, stack))
        return false;
    const char *damage = thread ? stack->damage : list.damage;
    if (!stack->frames.count && damage)
        return fail(ERROR_CORRUPT, "%s", damage);
    return stack->frames.count ||
           fail(ERROR_NOT_FOUND,
                "this thread runs no Python code; `obhead stack` shows those that do");
}

bool selection_read(struct request *request, struct selection *selection)
{
    const struct obhead_host *host = &request->session->host;
    struct obhead_position position = {0};
    char reason[OBHEAD_REASON_SIZE] = "this debugger selects no frames";
    if (!host->locate || !host->locate(host->context, &position, reason))
        return fail(ERROR_NOT_FOUND, "%s", reason);
    if (!read_stack(request->python, position.thread_id, &selection->stack))
        return false;

    const struct chosen_frame *chosen = &request->session->chosen_frame;
    selection->is_chosen = chosen->thread_id == position.thread_id &&
                           chosen->stack_pointer == position.stack_pointer &&
                           chosen->level < selection->stack.frames.count;
    size_t level = selection->is_chosen
                       ? chosen->level
                       : level_at(request->python, &selection->stack.frames, &position);
    selection->place = (struct chosen_frame){position.thread_id, position.stack_pointer, level};
    return true;
}

void selection_choose(struct request *request, struct selection *selection, size_t level)
{
    selection->place.level = level;
    selection->is_chosen = true;
    request->session->chosen_frame = selection->place;
}

void selection_free(struct selection *selection)
{
    stack_free(&selection->stack);
}

address_t selection_find_name(struct request *request, const char *path, bool *is_chosen)
{
    CLEANUP(selection_free) struct selection selection = {0};
    CLEANUP(free_pointer) char *name = strndup(path, path_name_length(path));
    struct variable local;
    struct dict_entry global;
    if (!name || !*name || !strchr(".[", path[strlen(name)]) ||
        !selection_read(request, &selection) ||
        !variables_find(request->python, selection_frame(&selection), name, &local))
        return 0;
    *is_chosen = selection.is_chosen;
    if (local.value)
        return local.value;
    return dict_find(request->python, selection_frame(&selection)->globals, name, &global)
               ? global.value
               : 0;
}
