#include "heap/audit/foreign.h"

#include "heap/audit/declared.h"
#include "heap/audit/thread_pointers.h"
#include "heap/search/recognize.h"
#include "heap/size.h"
#include "object/children.h"
#include "object/dict.h"
#include "runtime/stack.h"
#include "runtime/threads.h"
#include "target/regions.h"

enum {
    LARGEST_FRAME_CHUNK = 1 << 24,
    SPARE_TABLE_LOG2_SIZE = 3, /* Objects/dictobject.c: only the smallest tables are kept */
    SPARE_TABLE_SIZE = 1 << SPARE_TABLE_LOG2_SIZE,
    SPARE_ARRAY_SIZE = 80 * WORD, /* PyList_MAXFREELIST and PyDict_MAXFREELIST */
    LARGEST_SLACK = 4 * WORD,
};

/* Before, they are static variables of Objects/listobject.c and Objects/dictobject.c. */
#define SPARES_IN_STATE_SINCE PYTHON_VERSION(3, 10)

struct range {
    address_t start;
    address_t end;
};

struct scan {
    struct heap *heap;
    uint8_t *is_pointed_to;
    struct object_set *tables;   /* the blocks whose references the graph has, by their starts */
    VECTOR(struct range) unused; /* what returned calls and reused objects left behind */
    struct thread_pointers thread_pointers;
};

static inline void take_word(const struct scan *scan, uint64_t word)
{
    /* A frame's references carry tags. */
    object_id id = object_set_id(scan->heap->objects, word & ~(uint64_t)(WORD - 1));
    if (id)
        __atomic_store_n(&scan->is_pointed_to[id], true, __ATOMIC_RELAXED);
}

static void take_words(const struct scan *scan, const uint8_t *bytes, uint64_t size)
{
    for (uint64_t at = 0; at + WORD <= size; at += WORD)
        take_word(scan, load_word(bytes + at));
}

/* Gives where the first stretch to scan starts, and brings `*end` forward to where it ends. */
static address_t skip_unused(const struct scan *scan, address_t start, address_t *end)
{
    vector_for_each (range, &scan->unused) {
        if (range->start <= start && start < range->end)
            return *end = min_u64(range->end, *end);
        if (range->start > start)
            *end = min_u64(*end, range->start);
    }
    return start;
}

static bool take_used_words(struct window stretch, void *context)
{
    const struct scan *scan = context;
    address_t last = stretch.start + stretch.size;
    for (address_t start = stretch.start, end = 0; start < last; start = end) {
        end = last;
        start = skip_unused(scan, start, &end);
        take_words(scan, stretch.bytes + (start - stretch.start), end - start);
    }
    return true;
}

static bool add_table(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct object_set *tables = visitor->context;
    (void)size;
    return address >> 32 >= TILE_TABLES || object_set_add(tables, address, tile_bit_of(address));
}

/* Past their items, a container's blocks hold stale pointers. */
static bool list_tables(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct scan *scan = context;
    const struct type *type = found->object.type;
    return !(type->kind->length || type->has_managed_dict) || type->kind_id == KIND_NDARRAY ||
           size_visit_known_blocks(worker->python, found->object,
                                   &(struct block_visitor){add_table, scan->tables}) ||
           heap_survive_object(worker->heap);
}

/* A resize leaves the count of a full table at 1. From 3.14 a link takes the count's place. */
static bool is_given_up(struct worker *worker, struct view table)
{
    const struct layout *layout = worker->python->layout;
    uint64_t count = view_get(table, layout->dict_keys.refcount);
    return !count || (count == 1 && !view_get(table, layout->dict_keys.usable)) ||
           extents_peek(&worker->heap->survey.extents, count, WORD);
}

/* It waits for the next dict with its old entries, which it owns only while it is emptied. */
static bool is_spare_table(const struct scan *scan, struct worker *worker, struct payload block)
{
    const struct layout *layout = worker->python->layout;
    struct view table = {block.start, block.bytes};
    struct dict_cursor cursor;
    if (worker->python->features.python2 || block.size < layout->dict_keys.shape.size)
        return false;
    bool is_smallest = view_get(table, layout->dict_keys.size) == SPARE_TABLE_SIZE ||
                       view_get(table, layout->dict_keys.log2_size) == SPARE_TABLE_LOG2_SIZE;
    return is_smallest && is_given_up(worker, table) &&
           dict_open_keys(worker->python, block.start, &cursor) &&
           block.size - dict_keys_size(&cursor) < LARGEST_SLACK &&
           !pointer_set_has_range(&scan->thread_pointers.any, block.start, block.size);
}

static bool is_foreign(const struct scan *scan, struct worker *worker, struct payload *block)
{
    struct heap_object found;
    bool may_be_object = recognize_payload(block);
    if (may_be_object && recognize_object(worker, *block, &found))
        return !object_set_has(scan->heap->objects, found.object.address);
    /* A free-threaded list has its capacity before its items. */
    return !(may_be_object && recognize_spare(worker, *block)) &&
           !object_set_has(scan->tables, block->start) &&
           !(block->size > WORD && object_set_has(scan->tables, block->start + WORD)) &&
           !is_spare_table(scan, worker, *block);
}

static bool scan_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                      void *context)
{
    (void)span;
    const struct scan *scan = context;
    struct free_blocks free_blocks;
    if (!pool_find_free(worker->python, pool, &free_blocks))
        return false;
    for (uint64_t i = 0; i < pool->carved; i++) {
        if (is_free_block(&free_blocks, i))
            continue;
        struct payload block = payload_in_pool(worker->python, pool, i);
        if (!block.bytes || !is_foreign(scan, worker, &block))
            continue;
        if (block.size <= BLOCK_HEAD_SIZE / 2)
            take_used_words((struct window){block.start, block.size, block.bytes}, context);
        else
            extents_visit(&scan->heap->survey.extents, block.start, block.start + block.size,
                          take_used_words, context);
    }
    return true;
}

static bool scan_span(struct worker *worker, size_t index, void *context)
{
    return heap_visit_pools(worker, &worker->heap->survey.spans.items[index], scan_pool, context);
}

/* A running frame does not record the top of its value stack, so any word there may own. */
static bool scan_running_frames(const struct scan *scan, const struct thread *thread)
{
    struct heap *heap = scan->heap;
    CLEANUP(stack_free) struct stack stack = {0};
    if (!stack_read(heap->python, thread, &stack))
        return false;
    vector_for_each (frame, &stack.frames) {
        struct block block;
        if (!frame->holder || !survey_block_at(heap->python, &heap->survey, frame->holder, &block))
            continue;
        const uint8_t *bytes = read_bytes(heap->python, block.start, block.pool.block_size);
        if (bytes)
            take_words(scan, bytes, block.pool.block_size);
        else if (!heap_survive(heap))
            return false;
    }
    return true;
}

static bool scan_threads(const struct scan *scan, const struct thread_list *list)
{
    vector_for_each (thread, &list->threads) {
        if (!scan_running_frames(scan, thread))
            return false;
    }
    return true;
}

static bool list_spare_array(struct scan *scan, address_t base, struct field array)
{
    address_t start = base + array.offset;
    return !array.present || array.is_unproved ||
           vector_push(&scan->unused, (struct range){start, start + (uint64_t)array.count * WORD});
}

/* Several variables have each name, but no other is as large: so one probe for each stretch. */
static bool list_static_spare_arrays(struct scan *scan)
{
    struct target *target = scan->heap->python->target;
    struct module *interpreter = scan->heap->python->layout->interpreter;
    for (address_t probe = module_start(interpreter);
         target_module_at(target, probe) == interpreter; probe += SPARE_ARRAY_SIZE) {
        struct symbol first;
        struct symbol last;
        if (!target_symbol_at(target, probe, &first) || !first.name ||
            (strcmp(first.name, "free_list") != 0 && strcmp(first.name, "keys_free_list") != 0))
            continue;
        struct range array = {probe - first.offset, probe - first.offset + SPARE_ARRAY_SIZE};
        if (target_symbol_at(target, array.end - 1, &last) && last.name &&
            last.offset == SPARE_ARRAY_SIZE - 1 && !vector_push(&scan->unused, array))
            return false;
    }
    return true;
}

/* Until 3.14 dead lists and dicts wait in arrays, which go on pointing to those that were taken. */
static bool list_spare_arrays(struct scan *scan, const struct thread_list *list)
{
    const struct layout *layout = scan->heap->python->layout;
    vector_for_each (each, &list->interpreters) {
        if (!list_spare_array(scan, each->address, layout->interpreter_spares.lists) ||
            !list_spare_array(scan, each->address, layout->interpreter_spares.dicts) ||
            !list_spare_array(scan, each->address, layout->interpreter_spares.tables))
            return false;
    }
    vector_for_each (each, &list->threads) {
        if (!list_spare_array(scan, each->state, layout->thread_spares.lists) ||
            !list_spare_array(scan, each->state, layout->thread_spares.dicts) ||
            !list_spare_array(scan, each->state, layout->thread_spares.tables))
            return false;
    }
    return scan->heap->python->version >= SPARES_IN_STATE_SINCE || list_static_spare_arrays(scan);
}

/* In glibc 2.43 several stacks may be one mapping. Each is taken to be less than half full. */
static address_t stack_bottom(const struct target *target, const struct region *region,
                              address_t sp)
{
    address_t bottom = region->start;
    for (size_t i = 0; i < target_thread_count(target); i++) {
        address_t other = target_thread(target, i)->sp;
        if (other >= region->start && other < sp)
            bottom = max_u64(bottom, align_up(other + (sp - other) / 2, WORD));
    }
    return bottom;
}

/* Of a thread's C stack, and of the chunk that holds its Python frames. */
static bool list_unused(struct scan *scan, const struct thread_list *list)
{
    struct python *python = scan->heap->python;
    for (size_t i = 0; i < target_thread_count(python->target); i++) {
        address_t sp = target_thread(python->target, i)->sp;
        const struct region *region = target_region_at(python->target, sp);
        if (region && region->kind != REGION_HEAP && region->kind != REGION_FILE &&
            !vector_push(&scan->unused, (struct range){stack_bottom(python->target, region, sp),
                                                       align_up(sp - RED_ZONE, WORD)}))
            return false;
    }
    vector_for_each (thread, &list->threads) {
        struct shape shape = python->layout->thread_state.shape;
        address_t chunk = declared_word(python, shape, thread->state, "datastack_chunk");
        struct range rest = {declared_word(python, shape, thread->state, "datastack_top"),
                             declared_word(python, shape, thread->state, "datastack_limit")};
        bool is_chunk =
            chunk < rest.start && rest.start % WORD == 0 && rest.end - chunk <= LARGEST_FRAME_CHUNK;
        if (is_chunk && !vector_push(&scan->unused, rest))
            return false;
    }
    return true;
}

/* All that no allocator has: the binaries' data, the stacks, and what was mapped directly. */
static bool scan_window(struct worker *worker, size_t index, void *context)
{
    const struct survey *survey = &worker->heap->survey;
    const struct window *window = &survey->extents.windows.items[index];
    return survey_visit_gaps(survey, window->start, window->start + window->size, take_used_words,
                             context);
}

uint8_t *foreign_pointers_find(struct heap *heap)
{
    static const char stage[] = "looking for pointers in C";
    struct target *target = heap->python->target;
    struct scan scan = {.heap = heap,
                        .is_pointed_to = flat_array(heap->objects->count, 1),
                        .tables = object_set_create()};
    CLEANUP(thread_list_free) struct thread_list list = {0};
    bool found = scan.is_pointed_to && scan.tables && thread_list_make(heap->python, &list) &&
                 list_unused(&scan, &list) && list_spare_arrays(&scan, &list) &&
                 scan_threads(&scan, &list) && thread_pointers_read(heap, &scan.thread_pointers) &&
                 heap_visit_all(heap, stage, list_tables, &scan) &&
                 heap_run(heap, stage, heap->survey.spans.count, scan_span, &scan) &&
                 heap_run(heap, stage, heap->survey.extents.windows.count, scan_window, &scan);
    object_set_destroy(scan.tables);
    vector_free(&scan.unused);
    thread_pointers_free(&scan.thread_pointers);
    if (!found) {
        free(scan.is_pointed_to);
        return NULL;
    }
    for (size_t i = 0; i < target_thread_count(target); i++) {
        for (size_t index = 0; index < NATIVE_THREAD_REGISTERS; index++)
            take_word(&scan, native_thread_register(target_thread(target, i), index));
    }
    return scan.is_pointed_to;
}
