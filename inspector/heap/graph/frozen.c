#include "heap/graph/frozen.h"

#include "runtime/threads.h"

enum {
    GC_BIT_FROZEN = 1 << 3, /* Include/internal/pycore_gc.h, in ob_gc_bits */
    GENERATIONS = 3,
};

/* Returns a link of a GC head; 0 if it cannot be read. */
static address_t link_of(const struct heap *heap, address_t head, struct field link)
{
    const uint8_t *bytes = extents_peek(&heap->map.extents, head + link.offset, WORD);
    return bytes ? load_word(bytes) & ~(uint64_t)GC_LINK_FLAGS : 0;
}

static bool is_list_head(const struct heap *heap, address_t head)
{
    const struct layout *layout = heap->python->layout;
    address_t first = link_of(heap, head, layout->gc_head.next);
    return first && link_of(heap, first, layout->gc_head.previous) == head;
}

/*
 * A built-in layout does not prove where the collector's state lies, so the list is known by its
 * place: after the three generations, each a list head and two ints, and in most releases after a
 * pointer to the first of them, which may be padded.
 */
static bool is_permanent(const struct heap *heap, address_t head)
{
    uint64_t least = GENERATIONS * (heap->python->layout->gc_head.shape.size + (uint64_t)WORD);
    for (address_t at = head - 2 * WORD; at < head; at += WORD) {
        address_t first = link_of(heap, at, (struct field){0});
        if (at - first >= least && at - first < 2 * least && is_list_head(heap, first))
            return true;
    }
    return is_list_head(heap, head - least);
}

static object_id next_object(const struct heap *heap, address_t *head)
{
    const struct layout *layout = heap->python->layout;
    *head = link_of(heap, *head, layout->gc_head.next);
    return object_set_id(heap->objects, *head + layout->gc_head.shape.size);
}

/* The collector's state is a member of the runtime in 3.7 and 3.8, and then of each interpreter. */
static bool mark_generation(struct frozen *frozen, address_t owner, struct shape shape)
{
    const struct heap *heap = frozen->heap;
    for (address_t at = owner; owner && at < owner + shape.size; at += WORD) {
        address_t head = at;
        object_id id = next_object(heap, &head);
        if (!id || !is_list_head(heap, at) || !is_permanent(heap, at))
            continue;
        if (!frozen->by_id && !(frozen->by_id = flat_array(heap->objects->count, sizeof(bool))))
            return false;
        for (; id && !frozen->by_id[id]; id = next_object(heap, &head))
            frozen->by_id[id] = true;
        break;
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
    return frozen->by_id || mark_generation(frozen, python->runtime, python->layout->runtime.shape);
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
