#include "heap/create.h"

#include "heap/allocators/discover.h"
#include "heap/recognize.h"
#include "heap/search/search.h"
#include "object/create.h"

#include <sched.h>

static struct header_form describe_header(const struct python *python)
{
    const struct layout *layout = python->layout;
    bool is_split = python->features.free_threaded;
    uint64_t gc_head = is_split ? 0 : layout->gc_head.shape.size;
    struct header_form form = {
        .size = layout->object.shape.size,
        .type_offset = layout->object.type.offset,
        .count_offset = layout->object.refcount.offset,
    };
    size_t count = 1;
    if (!is_split)
        form.count_mask = layout->object.flags.present ? REFCOUNT_BITS : UINT64_MAX;
    if (gc_head)
        form.prefixes[count++] = gc_head;
    if (python->features.values != VALUES_NONE)
        form.prefixes[count++] = gc_head + PREHEADER_SIZE;
    form.prefixes[count] = NO_MORE_PREFIXES;
    return form;
}

static bool create_workers(struct heap *heap)
{
    cpu_set_t processors;
    unsigned wanted = sched_getaffinity(0, sizeof processors, &processors) == 0
                          ? (unsigned)min_u64((uint64_t)CPU_COUNT(&processors), MAX_WORKERS)
                          : 1;
    for (unsigned i = 0; i < wanted; i++) {
        struct python *python =
            i ? python_create(heap->python->target, heap->python->layout) : heap->python;
        if (!python)
            return false;
        heap->workers[heap->worker_count++] = (struct worker){
            .heap = heap, .python = python, .index = i, .header = describe_header(python)};
    }
    return true;
}

static bool take_census(struct heap *heap)
{
    for (unsigned i = 0; i < heap->worker_count; i++) {
        if (!tally_list_add(&heap->census, &heap->workers[i].profiles.census))
            return false;
    }
    tally_list_merge(&heap->census);
    vector_for_each (tally, &heap->census)
        heap->bytes += (uint64_t)tally->bytes;

    const struct target_description *target = target_describe(heap->python->target);
    uint64_t word = 0;
    /* malloc's chunks cannot be followed past a header that was not saved. */
    if (!target->truncated)
        return !heap->map.broken_chunk ||
               read_word(heap->python, heap->map.broken_chunk + WORD, &word) || heap_recover(heap);
    error_set(ERROR_MISSING, 0,
              "%s is truncated, so objects may be missing; get a complete core, with a higher "
              "`ulimit -c` if that cut it",
              target->name);
    return heap_recover(heap);
}

struct heap *heap_create(struct python *python)
{
    struct heap *heap = aligned_alloc(_Alignof(struct heap), sizeof *heap);
    if (!heap) {
        (void)fail_no_memory();
        return NULL;
    }
    *heap = (struct heap){.python = python, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (target_capture(python->target) && (heap->objects = object_set_create()) &&
        (heap->plain_blocks = object_set_create()) && (heap->owned_blocks = object_set_create()) &&
        (heap->opaque_objects = object_set_create()) && create_workers(heap) &&
        allocators_discover(python, &heap->map) && search_find_objects(heap) && take_census(heap))
        return heap;
    heap_destroy(heap);
    return NULL;
}

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        address_map_free(&heap->workers[i].profiles.by_type);
        address_map_free(&heap->workers[i].profiles.census);
        if (i)
            python_destroy(heap->workers[i].python);
    }
    free(heap->tile_filters);
    vector_free(&heap->census);
    object_set_destroy(heap->plain_blocks);
    object_set_destroy(heap->owned_blocks);
    object_set_destroy(heap->opaque_objects);
    object_set_destroy(heap->objects);
    allocator_map_free(&heap->map);
    free(heap);
}
