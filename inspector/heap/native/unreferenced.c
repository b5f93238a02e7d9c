/*
 * A block with no owner may still be in use: a stack, a thread's own variables, a mapping or a
 * built-in object may point to it. So all memory that is not a native block is searched too.
 */
#include "heap/native/unreferenced.h"

#include "heap/audit/unused_memory.h"
#include "heap/native/pointer_scan.h"
#include "object/integer.h"
#include "target/threads.h"

enum {
    LEAST_BYTES = 1 << 20,
    LEAST_SHARE = 50,
    DEEPEST_FOLLOWED = 256, /* a word that points deeper spares its block, but not a whole list */
};

enum mark {
    MARK_NONE,
    MARK_SPARED,
    MARK_IN_USE,
};

struct search {
    const struct native *native;
    uint8_t *marks; /* by block */
    address_t lowest;
    uint64_t width; /* of the addresses of the blocks with no owner */
    unused_range_list unused;
};

static void search_free(struct search *search)
{
    free(search->marks);
    vector_free(&search->unused);
}

bool unreferenced_may_matter(const struct native *native)
{
    uint64_t bytes = 0;
    vector_for_each (block, &native->blocks)
        bytes += block->reach == REACH_NOTHING ? block->bytes : 0;
    return bytes >= max_u64(LEAST_BYTES, (native->heap->bytes + native->bytes) / LEAST_SHARE);
}

static void mark_word(const struct search *search, address_t location, uint64_t word)
{
    const struct native *native = search->native;
    uint16_t depth = 0;
    const struct native_block *block = pointer_scan_resolve(native, word, &depth);
    if (block && block->reach == REACH_NOTHING && !unused_memory_has(&search->unused, location) &&
        !native_block_at(native, location))
        __atomic_fetch_or(&search->marks[block - native->blocks.items],
                          depth > DEEPEST_FOLLOWED ? MARK_SPARED : MARK_IN_USE, __ATOMIC_RELAXED);
}

static bool search_stretch(struct window stretch, void *context)
{
    const struct search *search = context;
    for (uint64_t at = 0; at + WORD <= stretch.size; at += WORD) {
        uint64_t word = load_word(stretch.bytes + at);
        if (word - search->lowest < search->width)
            mark_word(search, stretch.start + at, word);
    }
    return true;
}

static bool search_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                        void *context)
{
    (void)span;
    const struct search *search = context;
    struct free_blocks free_blocks;
    if (!pool_find_free(worker->python, pool, &free_blocks))
        return false;
    for (uint32_t i = 0; i < pool->carved; i++) {
        address_t start = pool->first + i * pool->block_size;
        if (!is_free_block(&free_blocks, i) && !object_set_has(search->native->starts, start))
            extents_visit(&worker->heap->map.extents, start, start + pool->block_size,
                          search_stretch, context);
    }
    return true;
}

static bool search_span(struct worker *worker, size_t index, void *context)
{
    return heap_visit_pools(worker, &worker->heap->map.spans.items[index], search_pool, context);
}

static bool search_window(struct worker *worker, size_t index, void *context)
{
    const struct allocator_map *map = &worker->heap->map;
    const struct window *window = &map->extents.windows.items[index];
    return allocator_visit_gaps(map, window->start, window->start + window->size, search_stretch,
                                context);
}

/* Code that calls C through ctypes keeps its addresses as ints. */
static bool search_int(struct worker *worker, const struct heap_object *found, void *context)
{
    int64_t value = 0;
    if (found->object.type->kind_id == KIND_INTEGER &&
        integer_read(worker->python, found->object.address, &value))
        mark_word(context, found->object.address, (uint64_t)value);
    return true;
}

static bool search_memory(struct search *search)
{
    static const char stage[] = "looking for leaks in C";
    struct heap *heap = search->native->heap;
    struct target *target = heap->python->target;
    address_t end = 0;
    search->lowest = UINT64_MAX;
    vector_for_each (block, &search->native->blocks) {
        if (block->reach != REACH_NOTHING)
            continue;
        search->lowest = min_u64(search->lowest, block->start);
        end = max_u64(end, block->start + block->size);
        search->width = end - search->lowest;
    }
    for (size_t i = 0; i < target_thread_count(target); i++) {
        for (size_t j = 0; j < NATIVE_THREAD_REGISTERS; j++)
            mark_word(search, 0, target_thread(target, i)->registers[j]);
    }
    return unused_memory_list(heap, &search->unused) &&
           heap_visit_all(heap, stage, search_int, search) &&
           heap_run(heap, stage, heap->map.spans.count, search_span, search) &&
           heap_run(heap, stage, heap->map.extents.windows.count, search_window, search);
}

/* Follows the pointers of the blocks that are in use, however little they were trusted. */
static bool spread_marks(const struct search *search)
{
    const struct native *native = search->native;
    CLEANUP(vector_free) id_list pending = {0};
    vector_for_each (block, &native->blocks) {
        uint8_t *mark = &search->marks[block - native->blocks.items];
        *mark |= block->reach == REACH_NOTHING ? MARK_NONE : MARK_IN_USE;
        if (*mark & MARK_IN_USE && !vector_push(&pending, native_id(native, block)))
            return false;
    }
    while (pending.count) {
        object_id holder = pending.items[--pending.count];
        native_for_each_pointer(pointer, native, holder)
        {
            if (!native_is_block(native, pointer->target))
                continue;
            uint8_t *mark = &search->marks[pointer->target - native->first_id];
            bool is_followed = pointer->depth <= DEEPEST_FOLLOWED || pointer->trust == TRUST_FULL;
            if (is_followed && !(*mark & MARK_IN_USE) && !vector_push(&pending, pointer->target))
                return false;
            *mark |= is_followed ? MARK_IN_USE : MARK_SPARED;
        }
    }
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct unreferenced_group *first = left;
    const struct unreferenced_group *second = right;
    return first->bytes == second->bytes ? compare_u64(first->example, second->example)
                                         : compare_u64(second->bytes, first->bytes);
}

static void merge_groups(struct unreferenced *unreferenced)
{
    struct unreferenced_group *groups = unreferenced->groups.items;
    size_t kept = 0;
    vector_sort_by_two(&unreferenced->groups, class, size);
    vector_for_each (group, &unreferenced->groups) {
        if (!kept || groups[kept - 1].class != group->class ||
            groups[kept - 1].size != group->size) {
            groups[kept++] = *group;
            continue;
        }
        struct unreferenced_group *sum = &groups[kept - 1];
        sum->count += group->count;
        sum->bytes += group->bytes;
        sum->example = min_u64(sum->example, group->example);
    }
    unreferenced->groups.count = kept;
    vector_sort(&unreferenced->groups, compare_groups);
}

bool unreferenced_find(const struct native *native, struct unreferenced *unreferenced)
{
    CLEANUP(search_free) struct search search = {.native = native};
    if (!(search.marks = sparse_array(native->blocks.count, sizeof *search.marks)) ||
        !(unreferenced->by_block = sparse_array(native->blocks.count, sizeof(bool))) ||
        !search_memory(&search) || !spread_marks(&search))
        return false;
    /* A part of a mapping is only a guess from a pointer, so it is never called a leak. */
    for (size_t i = 0; i < native->allocated_count; i++) {
        const struct native_block *block = &native->blocks.items[i];
        if (search.marks[i])
            continue;
        unreferenced->by_block[i] = true;
        unreferenced->bytes += block->bytes;
        if (!vector_push(&unreferenced->groups,
                         (struct unreferenced_group){block->class, block->size, 1, block->bytes,
                                                     block->start}))
            return false;
    }
    merge_groups(unreferenced);
    return true;
}

void unreferenced_free(struct unreferenced *unreferenced)
{
    free(unreferenced->by_block);
    vector_free(&unreferenced->groups);
    *unreferenced = (struct unreferenced){0};
}
