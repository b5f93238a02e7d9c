#include "heap/audit/c_words.h"

#include "heap/audit/thread_pointers.h"
#include "heap/audit/unused_memory.h"
#include "heap/graph/references.h"
#include "heap/recognize.h"
#include "heap/size.h"
#include "object/children.h"
#include "object/dict.h"
#include "target/threads.h"

enum {
    SMALLEST_TABLE_LOG2 = 3, /* Objects/dictobject.c: PyDict_LOG_MINSIZE */
    BLOCK_ALIGNMENT = 16,
};

struct search {
    struct heap *heap;
    const struct native *native;
    const struct object_set *wanted;
    c_word_visit *visit;
    void *context;
    struct object_set *known;   /* the starts of containers' blocks */
    struct address_map running; /* the objects that hold running frames */
    unused_range_list unused;
    struct thread_pointers thread_pointers;
};

/* A worker's position in the search. */
struct source {
    const struct search *search;
    struct worker *worker;
    address_t owner;
    bool is_unlisted;
};

static void search_free(struct search *search)
{
    object_set_destroy(search->known);
    address_map_free(&search->running);
    vector_free(&search->unused);
    thread_pointers_free(&search->thread_pointers);
}

bool c_words_want(struct object_set *wanted, address_t address)
{
    return address >> 32 >= TILE_TABLES || object_set_add(wanted, address, tile_bit_of(address));
}

static bool add_known_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    (void)size;
    return c_words_want(visitor->context, address);
}

/* The graph has a container's items, and the rest of its blocks holds only stale pointers. */
static bool list_known_blocks(struct worker *worker, const struct heap_object *found, void *context)
{
    struct block_visitor visitor = {add_known_block, context};
    const struct type *type = found->object.type;
    /* An array's data may hold pointers that its kind does not describe. */
    if (!(type->kind->length || type->has_managed_dict) || type->kind_id == KIND_NDARRAY)
        return true;
    return size_visit_known_blocks(worker->python, found->object, &visitor) ||
           heap_recover_object(worker->heap);
}

static inline bool is_wanted(const struct search *search, uint64_t value)
{
    return object_set_has(search->wanted, value & -(uint64_t)WORD);
}

static bool visit_word(const struct source *source, address_t location, uint64_t value)
{
    const struct search *search = source->search;
    struct c_word word = {location, value, source->owner, .is_unlisted_field = source->is_unlisted};
    return unused_memory_has(&search->unused, location) ||
           search->visit(source->worker, &word, search->context);
}

static bool search_stretch(struct window stretch, void *context)
{
    const struct source *source = context;
    for (uint64_t at = 0; at + WORD <= stretch.size; at += WORD) {
        uint64_t value = load_word(stretch.bytes + at);
        if (is_wanted(source->search, value) && !visit_word(source, stretch.start + at, value))
            return false;
    }
    return true;
}

static bool search_words(struct source source, struct payload block, address_t owner)
{
    source.owner = owner;
    return block.size <= BLOCK_HEAD_SIZE / 2 && !source.is_unlisted
               ? search_stretch((struct window){block.start, block.size, block.bytes}, &source)
               : extents_visit(&source.search->heap->map.extents, block.start,
                               block.start + block.size, search_stretch, &source);
}

static bool lies_elsewhere(struct reference_visitor *visitor, const struct reference *reference)
{
    return reference->location != *(const address_t *)visitor->context;
}

/* A kind may leave fields out of its references: a module's definition, an array's allocator. */
static bool search_fields(struct source source, const struct heap_object *found)
{
    struct worker *worker = source.worker;
    const struct type *type = found->object.type;
    for (uint64_t at = worker->header.size; at < type->kind_type->basicsize; at += WORD) {
        struct c_word word = {found->object.address + at, .owner = found->object.address,
                              .is_unlisted_field = true};
        struct reference_visitor visitor = {lies_elsewhere, worker, &word.location, false};
        if (!read_word(worker->python, word.location, &word.value))
            return heap_recover_object(worker->heap);
        if (!is_wanted(source.search, word.value) || (int64_t)at == type->weaklistoffset)
            continue;
        if (references_visit(found, &visitor)
                ? !source.search->visit(worker, &word, source.search->context)
                : !visitor.stopped)
            return false;
    }
    return true;
}

static bool search_object(struct source source, struct payload block,
                          const struct heap_object *found)
{
    const struct profile *profile = found->profile;
    const struct kind *kind = found->object.type->kind;
    if ((found->object.type->kind_id == KIND_MODULE ||
         (found->object.type->kind_id != KIND_PLAIN && kind->shape == KIND_SHAPE(object))) &&
        !search_fields(source, found))
        return false;
    /* The graph has no edges for the value stack of a running frame. */
    if (address_map_get(&source.search->running, found->object.address))
        return search_words(source, block, 0);
    if (!profile_is_opaque(profile) && !profile->is_namespace)
        return true;
    uint64_t size = profile->fixed_size ? min_u64(block.size, profile->fixed_size) : block.size;
    struct payload rest = {block.start + size, .size = block.size - size};
    block.size = size;
    if (!search_words(source, block, found->object.address))
        return false;
    /* A C type may allocate more than its tp_basicsize, as cffi does. A smaller excess is only the
     * allocator's rounding, and holds stale data. */
    source.is_unlisted = true;
    return rest.size < BLOCK_ALIGNMENT || size % WORD ||
           search_words(source, rest, found->object.address);
}

/* A resize leaves the count of a full table at 1. From 3.14 a link takes the count's place. */
static bool is_released(struct worker *worker, struct view table)
{
    const struct layout *layout = worker->python->layout;
    uint64_t count = view_get(table, layout->dict_keys.refcount);
    return !count || (count == 1 && !view_get(table, layout->dict_keys.usable)) ||
           extents_peek(&worker->heap->map.extents, count, WORD);
}

/* A key table on the dict free list keeps its old entries, which it no longer owns. */
static bool is_spare_table(struct source source, struct payload block)
{
    struct python *python = source.worker->python;
    const struct layout *layout = python->layout;
    struct view table = {block.start, block.bytes};
    struct dict_cursor cursor;
    return !python->features.python2 && block.size >= layout->dict_keys.shape.size &&
           (view_get(table, layout->dict_keys.size) == 1U << SMALLEST_TABLE_LOG2 ||
            view_get(table, layout->dict_keys.log2_size) == SMALLEST_TABLE_LOG2) &&
           is_released(source.worker, table) && dict_open_keys(python, block.start, &cursor) &&
           block.size - dict_keys_size(&cursor) < 4 * WORD &&
           !pointer_set_has_range(&source.search->thread_pointers.any, block.start, block.size);
}

static bool search_block(struct source source, struct payload block)
{
    const struct heap *heap = source.search->heap;
    const struct object_set *known = source.search->known;
    struct heap_object found;
    bool may_be_object = recognize_payload(&block);
    if (may_be_object && recognize_object(source.worker, block, &found) &&
        object_set_has(heap->objects, found.object.address))
        return search_object(source, block, &found);
    /* A free-threaded list has its capacity before its items. */
    if (object_set_has(known, block.start) ||
        (block.size > WORD && object_set_has(known, block.start + WORD)) ||
        (may_be_object && recognize_spare(source.worker, block)) || is_spare_table(source, block))
        return true;
    /* The graph has the pointers of an object's block, unless it has passed over some as data. */
    const struct native_block *native = native_block_at(source.search->native, block.start);
    bool is_in_graph = native && native->owner && !native->is_data && !native->is_sampled;
    return search_words(source, block,
                        is_in_graph ? object_set_address(heap->objects, native->owner) : 0);
}

static bool search_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                        void *context)
{
    (void)span;
    struct free_blocks unused;
    if (!pool_find_free(worker->python, pool, &unused))
        return false;
    for (uint32_t i = 0; i < pool->carved; i++) {
        struct payload block = is_free_block(&unused, i) ? (struct payload){0}
                                                         : payload_in_pool(worker->python, pool, i);
        if (block.bytes && !search_block((struct source){context, .worker = worker}, block))
            return false;
    }
    return true;
}

/* The first jobs are the allocators' spans, and the others what each window has outside those. */
static bool search_part(struct worker *worker, size_t index, void *context)
{
    const struct allocator_map *map = &worker->heap->map;
    if (index < map->spans.count)
        return heap_visit_pools(worker, &map->spans.items[index], search_pool, context);
    struct window window = map->extents.windows.items[index - map->spans.count];
    return allocator_visit_gaps(map, window.start, window.start + window.size, search_stretch,
                                &(struct source){context, .worker = worker});
}

static bool search_registers(const struct search *search)
{
    struct target *target = search->heap->python->target;
    for (size_t i = 0; i < target_thread_count(target) * NATIVE_THREAD_REGISTERS; i++) {
        uint64_t value = target_thread(target, i / NATIVE_THREAD_REGISTERS)
                             ->registers[i % NATIVE_THREAD_REGISTERS];
        if (is_wanted(search, value) &&
            !visit_word(&(struct source){search, .worker = search->heap->workers}, 0, value))
            return false;
    }
    return true;
}

bool c_words_visit(const struct graph *graph, const struct object_set *wanted, c_word_visit *visit,
                   void *context)
{
    static const char stage[] = "counting pointers in C";
    struct heap *heap = graph->heap;
    CLEANUP(search_free)
    struct search search = {heap, graph->native, wanted, visit, .context = context};
    vector_for_each (root, &graph->roots) {
        if (root->kind == ROOT_THREAD && !root->is_counted &&
            !address_map_put(&search.running, root->object, heap))
            return false;
    }
    size_t parts = heap->map.spans.count + heap->map.extents.windows.count;
    return (search.known = object_set_create()) && unused_memory_list(heap, &search.unused) &&
           thread_pointers_read(heap, &search.thread_pointers) &&
           heap_visit_all(heap, stage, list_known_blocks, search.known) &&
           heap_run(heap, stage, parts, search_part, &search) && search_registers(&search);
}
