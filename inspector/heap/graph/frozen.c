#include "heap/graph/frozen.h"

#include "runtime/threads.h"

enum {
    GC_BIT_FROZEN = 1 << 3 /* Include/internal/pycore_gc.h, in ob_gc_bits */
};

/* The collector's state is a member of the runtime in 3.7 and 3.8, and then of each interpreter. */
static bool mark_generation(struct frozen *frozen, address_t owner, struct shape shape)
{
    static const char path[] = "gc.permanent_generation.head";
    struct heap *heap = frozen->heap;
    const struct layout *layout = heap->python->layout;
    struct c_member member;
    if (!shape.declaration ||
        struct_follow(shape.declaration, path, strlen(path), &member) != PATH_FOUND)
        return true;
    for (address_t head = owner + member.offset;
         read_field(heap->python, head, layout->gc_head.next, &head);) {
        head &= ~(uint64_t)GC_LINK_FLAGS;
        object_id id = object_set_id(heap->objects, head + layout->gc_head.shape.size);
        if (!id || (frozen->by_id && frozen->by_id[id]))
            break;
        if (!frozen->by_id && !(frozen->by_id = flat_array(heap->objects->count, sizeof(bool))))
            return false;
        frozen->by_id[id] = true;
    }
    return true;
}

bool frozen_find(struct heap *heap, struct frozen *frozen)
{
    struct python *python = heap->python;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    frozen->heap = heap;
    if (python->features.free_threaded)
        return true;
    if (!thread_list_make(python, &list))
        return false;
    vector_for_each (interpreter, &list.interpreters) {
        if (!mark_generation(frozen, interpreter->address, python->layout->interpreter_state.shape))
            return false;
    }
    return mark_generation(frozen, python->runtime, python->layout->runtime.shape);
}

void frozen_free(struct frozen *frozen)
{
    free(frozen->by_id);
}

bool frozen_has(const struct frozen *frozen, const struct heap_object *found)
{
    struct field bits = frozen->heap->python->layout->object.gc_bits;
    return frozen->by_id ? frozen->by_id[found->id]
                         : view_get((struct view){.bytes = found->header}, bits) & GC_BIT_FROZEN;
}
