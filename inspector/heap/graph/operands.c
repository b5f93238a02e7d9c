#include "heap/graph/operands.h"

#include "runtime/stack.h"

static bool add_frame(const struct graph *graph, const struct thread *thread,
                      const struct frame *frame, root_list *operands)
{
    struct python *python = graph->heap->python;
    struct code code;
    if (!code_open(python, frame->code, &code))
        return false;
    for (uint32_t slot = frame->variable_count; slot < code.slot_count; slot++) {
        struct child child = {0};
        if (!frame_read_slot(python, frame_slot(python->layout, frame, slot), &child))
            return false;
        object_id id = object_set_id(graph->heap->objects, child.object);
        struct root root = {ROOT_THREAD, child.object, .is_counted = true, .thread = thread->state,
                            .globals = frame->globals};
        if (id && graph->surplus[id] > 0 && !vector_push(operands, root))
            return false;
    }
    return true;
}

bool operands_list(const struct graph *graph, root_list *operands)
{
    struct heap *heap = graph->heap;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!thread_list_make(heap->python, &list))
        return false;
    vector_for_each (thread, &list.threads) {
        CLEANUP(stack_free) struct stack stack = {0};
        if (!stack_read(heap->python, thread, &stack))
            return false;
        vector_for_each (frame, &stack.frames) {
            if (!frame->stack_count && !add_frame(graph, thread, frame, operands) &&
                !heap_recover_object(heap))
                return false;
        }
    }
    return true;
}
