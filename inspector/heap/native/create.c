#include "heap/native/create.h"

#include "heap/native/block_list.h"
#include "heap/native/mapped_blocks.h"
#include "heap/native/pointer_scan.h"
#include "target/residency.h"

enum {
    LARGEST_ALIGNMENT = 64 /* that Arrow and torch give their data */
};

static void mark_data(struct native *native, const data_buffer_list *buffers)
{
    vector_for_each (buffer, buffers) {
        struct native_block *block = native_block_at(native, buffer->start);
        if (!block || buffer->start - block->start > LARGEST_ALIGNMENT ||
            buffer->size > block->size)
            continue;
        block->is_data = true;
        block->class = 0;
        /* Such data is nearly always written, even where it is all zeros. */
        if (native->residency->source == RESIDENCY_FROM_ZEROS)
            block->bytes = max_u64(block->bytes, buffer->size);
    }
}

static bool check_room(const struct native *native)
{
    return native->blocks.count <= MAX_OBJECTS - native->heap->objects->count ||
           fail(ERROR_UNSUPPORTED,
                "the heap has more than the %d objects and native blocks that obhead can index; "
                "take a core earlier in the process's life",
                MAX_OBJECTS);
}

static bool build(struct native *native)
{
    struct heap *heap = native->heap;
    CLEANUP(vector_free) mapping_list mappings = {0};
    CLEANUP(vector_free) data_buffer_list buffers = {0};
    if (!(native->residency = target_residency(heap->python->target)) ||
        !(native->starts = object_set_create()) ||
        !vector_push(&native->names,
                     (struct native_name){"memory with no known owner", .kind = NAME_NONE}) ||
        !block_list_make(native) || !check_room(native) || !classes_find(native, &buffers))
        return false;
    mark_data(native, &buffers);
    if (!mappings_list(&heap->map, &mappings) || !pointer_scan_heap(native, &mappings) ||
        !mapped_blocks_add(native, &mappings, &buffers) || !check_room(native))
        return false;
    mark_data(native, &buffers);
    return pointer_scan_mapped_blocks(native);
}

struct native *native_create(struct heap *heap)
{
    struct native *native = allocate_zeroed(sizeof *native);
    if (!native)
        return NULL;
    native->heap = heap;
    native->first_id = heap->objects->count + 1;
    if (build(native))
        return native;
    native_destroy(native);
    return NULL;
}

void native_destroy(struct native *native)
{
    if (!native)
        return;
    vector_free(&native->blocks);
    object_set_destroy(native->starts);
    vector_free(&native->pointers);
    address_map_free(&native->filled_words);
    vector_free(&native->names);
    address_map_free(&native->name_indices);
    arena_free(&native->arena);
    free(native);
}
