#include "heap/audit/unused_memory.h"

#include "heap/audit/thread_pointers.h"
#include "heap/declared_word.h"
#include "runtime/threads.h"
#include "target/regions.h"

enum {
    LARGEST_FRAME_CHUNK = 1 << 24,
    FREE_ARRAY_SIZE = 80 * WORD, /* PyList_MAXFREELIST and PyDict_MAXFREELIST */
    SHORTEST_RUN = 5, /* of eight words; the rest may point to blocks that have been reused */
};

/* In older releases the arrays are static variables of Objects/listobject.c and dictobject.c. */
#define FREE_ARRAYS_IN_STATE_SINCE PYTHON_VERSION(3, 10)

static bool add_range(unused_range_list *ranges, address_t start, address_t end)
{
    return start >= end || vector_push(ranges, (struct unused_range){start, end});
}

/* Until 3.14 freed lists and dicts wait in arrays, which still point to those that were reused. */
static bool add_free_array(unused_range_list *ranges, address_t base, struct field array)
{
    address_t start = base + array.offset;
    return !array.present || array.is_unproved ||
           add_range(ranges, start, start + (uint64_t)array.count * WORD);
}

/* Several variables share each name, but only the arrays have this size. So the interpreter's
 * data is probed at steps of that size. */
static bool add_named_free_arrays(struct python *python, unused_range_list *ranges)
{
    struct target *target = python->target;
    struct module *interpreter = python->layout->interpreter;
    for (address_t probe = module_start(interpreter);
         target_module_at(target, probe) == interpreter; probe += FREE_ARRAY_SIZE) {
        struct symbol first;
        struct symbol last;
        if (!target_symbol_at(target, probe, &first) || !first.name ||
            (strcmp(first.name, "free_list") != 0 && strcmp(first.name, "keys_free_list") != 0))
            continue;
        address_t end = probe - first.offset + FREE_ARRAY_SIZE;
        if (target_symbol_at(target, end - 1, &last) && last.name &&
            last.offset == FREE_ARRAY_SIZE - 1 && !add_range(ranges, end - FREE_ARRAY_SIZE, end))
            return false;
    }
    return true;
}

static bool points_to_instance(struct heap *heap, address_t location, address_t type)
{
    const struct extents *extents = &heap->map.extents;
    const uint8_t *word = extents_peek(extents, location, WORD);
    const uint8_t *field =
        word ? extents_peek(extents, load_word(word) + heap->workers->header.type_offset, WORD)
             : NULL;
    return field && load_word(field) == type;
}

/* A stripped interpreter has no names for the arrays, but none of its other variables is a run of
 * pointers to lists, or to dicts. A spare object keeps its type. */
static bool add_runs_of_instances(struct heap *heap, const char *type_name,
                                  unused_range_list *ranges)
{
    struct python *python = heap->python;
    struct target *target = python->target;
    address_t type = 0;
    if (!python_export(python, type_name, &type))
        return true;
    uint8_t recent = 0; /* a bit for each of the last eight words */
    for (address_t at = type; target_module_at(target, at) == python->layout->interpreter;
         at += WORD) {
        recent = (uint8_t)(recent << 1 | points_to_instance(heap, at, type));
        if (recent & 1 && __builtin_popcount(recent) >= SHORTEST_RUN &&
            !add_range(ranges, at - (31 - __builtin_clz(recent)) * WORD, at + WORD))
            return false;
    }
    return true;
}

static bool add_static_free_arrays(struct heap *heap, unused_range_list *ranges)
{
    size_t count = ranges->count;
    return add_named_free_arrays(heap->python, ranges) &&
           (ranges->count > count || (add_runs_of_instances(heap, "PyList_Type", ranges) &&
                                      add_runs_of_instances(heap, "PyDict_Type", ranges)));
}

/* In glibc 2.43 several stacks may share a mapping. Each is assumed to be less than half full. */
static bool add_c_stack(struct heap *heap, unused_range_list *ranges, address_t sp)
{
    struct target *target = heap->python->target;
    const struct region *region = target_region_at(target, sp);
    if (!region || region->kind == REGION_HEAP || region->kind == REGION_FILE ||
        allocator_span_at(&heap->map, sp))
        return true;
    address_t bottom = region->start;
    for (size_t i = 0; i < target_thread_count(target); i++) {
        address_t other = target_thread(target, i)->sp;
        if (other >= region->start && other < sp)
            bottom = max_u64(bottom, other + (sp - other) / 2);
    }
    return add_range(ranges, bottom, sp - RED_ZONE);
}

static bool add_frame_stack(struct python *python, unused_range_list *ranges, address_t state)
{
    struct shape shape = python->layout->thread_state.shape;
    address_t chunk = declared_word(python, shape, state, "datastack_chunk");
    address_t top = declared_word(python, shape, state, "datastack_top");
    address_t limit = declared_word(python, shape, state, "datastack_limit");
    return chunk >= top || limit - chunk > LARGEST_FRAME_CHUNK || add_range(ranges, top, limit);
}

bool unused_memory_list(struct heap *heap, unused_range_list *ranges)
{
    struct python *python = heap->python;
    const struct layout *layout = python->layout;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!thread_list_make(python, &list) ||
        (python->version < FREE_ARRAYS_IN_STATE_SINCE && !add_static_free_arrays(heap, ranges)))
        return false;
    vector_for_each (each, &list.interpreters) {
        if (!add_free_array(ranges, each->address, layout->interpreter_spares.lists) ||
            !add_free_array(ranges, each->address, layout->interpreter_spares.dicts) ||
            !add_free_array(ranges, each->address, layout->interpreter_spares.tables))
            return false;
    }
    vector_for_each (each, &list.threads) {
        if (!add_free_array(ranges, each->state, layout->thread_spares.lists) ||
            !add_free_array(ranges, each->state, layout->thread_spares.dicts) ||
            !add_free_array(ranges, each->state, layout->thread_spares.tables) ||
            !add_frame_stack(python, ranges, each->state))
            return false;
    }
    for (size_t i = 0; i < target_thread_count(python->target); i++) {
        if (!add_c_stack(heap, ranges, target_thread(python->target, i)->sp))
            return false;
    }
    vector_sort_by(ranges, start);
    return true;
}
