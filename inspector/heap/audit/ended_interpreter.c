#include "heap/audit/ended_interpreter.h"

#include "heap/graph/references.h"
#include "runtime/threads.h"

struct marking {
    uint8_t *is_reached;
    id_list pending;
};

static bool mark(struct heap *heap, struct marking *marking, address_t address)
{
    object_id id = object_set_id(heap->objects, address);
    if (!id || marking->is_reached[id])
        return true;
    marking->is_reached[id] = true;
    return vector_push(&marking->pending, id);
}

static bool mark_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    return reference->kind == REFERENCE_INFERRED ||
           mark(visitor->worker->heap, visitor->context, reference->target);
}

static bool mark_reached(struct heap *heap, const root_list *roots, struct marking *marking)
{
    struct reference_visitor visitor = {mark_reference, heap->workers, marking, false};
    vector_for_each (root, roots) {
        if (!mark(heap, marking, root->object))
            return false;
    }
    while (marking->pending.count) {
        struct heap_object holder;
        if (!heap_object_by_id(heap, marking->pending.items[--marking->pending.count], &holder) ||
            !references_visit(&holder, &visitor))
            return false;
    }
    return true;
}

/* Include/internal/pycore_runtime.h: `next_id` follows `main`, and moves with it. */
static uint64_t count_interpreters_made(struct python *python)
{
    struct field next_id = python->layout->runtime.main_interpreter;
    uint64_t count = 0;
    next_id.offset += WORD;
    return python->runtime && read_field(python, python->runtime, next_id, &count) ? count : 0;
}

bool ended_interpreter_find(struct heap *heap, const root_list *roots,
                            struct ended_interpreter *ended)
{
    struct python *python = heap->python;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    address_t modules = 0;
    ended->is_everything =
        !python->interpreter || (read_field(python, python->interpreter,
                                            python->layout->interpreter_state.modules, &modules) &&
                                 !modules);
    if (!thread_list_make(python, &list))
        return false;
    if (ended->is_everything || count_interpreters_made(python) <= list.interpreters.count)
        return true;
    struct marking marking = {.is_reached = flat_array(heap->objects->count, 1)};
    ended->is_reached = marking.is_reached;
    bool marked = marking.is_reached && mark_reached(heap, roots, &marking);
    vector_free(&marking.pending);
    return marked;
}

bool ended_interpreter_explains(const struct ended_interpreter *ended, const struct python *python,
                                object_id holder, const char *former_type)
{
    return (ended->is_everything || (ended->is_reached && !ended->is_reached[holder])) &&
           (python->features.free_threaded || !former_type || strcmp(former_type, "str") == 0);
}
