#include "heap/native/pointer_scan.h"

#include "heap/graph/registry.h"
#include "heap/size.h"
#include "heap/unknown_words.h"
#include "target/regions.h"

enum {
    LARGEST_STRUCT = 512, /* a larger block with no class may be an array, so offsets say nothing */
    BLOCKS_PER_JOB = 1024,
    SMALLEST_SAMPLED = 128 << 10,
    SAMPLE_SIZE = 4 << 10,
    SAMPLE_STRIDE = 64 << 10,
    PACKED_ALIGNMENT = 2,
    LONGEST_SUFFIX = 48, /* a few spare items, and malloc's rounding */
};

typedef VECTOR(struct native_pointer) pointer_list;

struct scan {
    struct native *native;
    const mapping_list *mappings; /* empty once they have been divided into blocks */
    address_t lowest;             /* of writable memory */
    uint64_t width;
    VECTOR(struct window) statics;
    size_t tile_count;
    size_t first_block;
    pointer_list *by_job;
    struct address_map filled_words[MAX_WORKERS];
};

/* The search of one holder. */
struct scanner {
    struct scan *scan;
    struct worker *worker;
    pointer_list *found;
    object_id holder;
    enum reach reach;
    address_t start;
    uint64_t size;
    uint64_t shape;
    uint64_t struct_size; /* all words past this are one field */
    uint64_t dangling;    /* words that point into an allocator's memory, but to no node */
    bool is_sampled;
};

bool pointer_scan_is_struct(const struct native_block *block)
{
    return block->class || block->size <= LARGEST_STRUCT;
}

uint64_t pointer_scan_shape(const struct native_block *block)
{
    return hash_mix(block->class, block->class ? 0
                                  : pointer_scan_is_struct(block)
                                      ? block->size
                                      : -(uint64_t)__builtin_clzll(block->size));
}

struct native_block *pointer_scan_resolve(const struct native *native, uint64_t word,
                                          uint16_t *depth)
{
    struct native_block *block = native_block_at(native, word);
    /* malloc's links to a chunk point to the last word of the block before it. */
    if (!block || (word != block->start && word - block->start + WORD >= block->size))
        return NULL;
    *depth = (uint16_t)min_u64(word - block->start, UINT16_MAX);
    return block;
}

/* A hash table may point to its last part, as Rust's does, with that part's length beside the
 * pointer. A stale word has no such length, so this pointer is as good as one to the start. */
static bool spans_rest_of_block(const struct native *native, address_t location, address_t pointer,
                                const struct native_block *block)
{
    uint64_t rest = block->start + block->size - pointer;
    uint64_t slack = LONGEST_SUFFIX + (block->size < SMALLEST_SAMPLED ? 0 : SMALLEST_PAGE_SIZE);
    const uint8_t *words = extents_peek(&native->heap->map.extents, location - WORD, 3 * WORD);
    for (size_t at = 0; words && at <= 2 * WORD; at += 2 * WORD) {
        uint64_t length = load_word(words + at);
        if (length <= rest && rest - length <= min_u64(slack, length))
            return true;
    }
    return false;
}

static uint32_t field_at(const struct scanner *scanner, address_t location)
{
    return (uint32_t)hash_mix(scanner->shape,
                              min_u64(location - scanner->start, scanner->struct_size));
}

/* A registry's entry is the address of a C++ value and then its wrapper. It owns neither. */
static void drop_registry_key(struct scanner *scanner, address_t location)
{
    pointer_list *found = scanner->found;
    if (found->count && found->items[found->count - 1].location == location)
        found->count--;
}

static bool scan_word(struct scanner *scanner, address_t location, uint64_t word)
{
    const struct native *native = scanner->scan->native;
    struct native_pointer pointer = {.location = location,
                                     .holder = scanner->holder,
                                     .target = object_set_id(native->heap->objects, word),
                                     .reach = (uint8_t)scanner->reach};
    const struct native_block *block = NULL;
    if (pointer.target) {
        /* The graph has an object's own words already, and a library's leave a surplus. */
        if (!native_is_block(native, scanner->holder))
            return true;
        if (registry_key_at(scanner->worker, location, word)) {
            drop_registry_key(scanner, location - WORD);
            return true;
        }
    } else if ((block = pointer_scan_resolve(native, word, &pointer.depth))) {
        pointer.target = native_id(native, block);
        if (pointer.depth && spans_rest_of_block(native, location, word, block))
            pointer.depth = 0;
    } else if (!mapping_at(scanner->scan->mappings, word)) {
        scanner->dangling += !scanner->struct_size && allocator_span_at(&native->heap->map, word);
        return true;
    }
    pointer.field = field_at(scanner, location);
    return vector_push(scanner->found, pointer);
}

static bool scan_stretch(struct window stretch, void *context)
{
    struct scanner *scanner = context;
    address_t lowest = scanner->scan->lowest;
    uint64_t width = scanner->scan->width;
    for (uint64_t at = 0; at + WORD <= stretch.size; at += WORD) {
        uint64_t word = load_word(stretch.bytes + at);
        if (word - lowest < width && word - scanner->start >= scanner->size &&
            !scan_word(scanner, stretch.start + at, word))
            return false;
    }
    return true;
}

/* A packed struct has pointers between words. Only the start of a block counts there. Parts of
 * other values look like low addresses, so those count only halfway between words. */
static bool scan_packed(struct window stretch, void *context)
{
    struct scanner *scanner = context;
    const struct native *native = scanner->scan->native;
    address_t lowest = scanner->scan->lowest;
    uint64_t width = scanner->scan->width;
    for (uint64_t at = PACKED_ALIGNMENT; at + WORD <= stretch.size; at += PACKED_ALIGNMENT) {
        uint64_t word = load_word(stretch.bytes + at);
        bool may_be_pointer = word > UINT32_MAX ? at % WORD : at % WORD == WORD / 2;
        if (word - lowest < width && may_be_pointer && word != scanner->start &&
            object_set_has(native->starts, word) && !scan_word(scanner, stretch.start + at, word))
            return false;
    }
    return true;
}

static bool scan_whole_stretch(struct window stretch, void *context)
{
    return scan_stretch(stretch, context) && scan_packed(stretch, context);
}

static bool is_zero(struct window stretch)
{
    return !stretch.bytes[0] && memcmp(stretch.bytes, stretch.bytes + 1, stretch.size - 1) == 0;
}

/* Most large blocks are pixels, text or numbers, so a stride is skipped if its sample is. */
static bool sample_stretch(struct window stretch, void *context)
{
    struct scanner *scanner = context;
    for (uint64_t at = 0; at < stretch.size;) {
        struct window sample = {stretch.start + at, min_u64(SAMPLE_SIZE, stretch.size - at),
                                stretch.bytes + at};
        uint64_t end = min_u64(at + SAMPLE_STRIDE, stretch.size);
        size_t count = scanner->found->count;
        if (!scan_stretch(sample, scanner))
            return false;
        at += sample.size;
        if (scanner->found->count == count && !is_zero(sample))
            scanner->is_sampled = true;
        else if (!scan_stretch((struct window){stretch.start + at, end - at, stretch.bytes + at},
                               scanner))
            return false;
        at = end;
    }
    return true;
}

/* The extents give what a capture left out as untouched, so that no bulk data is fetched. */
static bool scan_range(struct scanner *scanner, address_t start, uint64_t size)
{
    return extents_visit(&scanner->worker->heap->map.extents, align_up(start, WORD), start + size,
                         size < SMALLEST_SAMPLED ? scan_whole_stretch : sample_stretch, scanner);
}

static bool scan_block(struct scanner scanner, struct native_block *block)
{
    size_t first = scanner.found->count;
    scanner.holder = native_id(scanner.scan->native, block);
    scanner.reach = REACH_UNDECIDED;
    scanner.start = block->start;
    scanner.size = block->size;
    scanner.shape = pointer_scan_shape(block);
    scanner.struct_size = pointer_scan_is_struct(block) ? block->size : 0;
    if (!block->is_data && !scan_range(&scanner, block->start, block->size))
        return false;
    block->is_sampled = scanner.is_sampled;
    /* A buffer that was never cleared has the pointers of the blocks that were there before. */
    bool is_stale = 2 * scanner.dangling > scanner.found->count - first;
    for (size_t i = first; is_stale && i < scanner.found->count; i++)
        scanner.found->items[i].is_among_stale = true;
    return true;
}

static bool count_filled(struct address_map *filled_words, struct arena *arena, uint64_t field,
                         uint64_t added)
{
    uint64_t *count = address_map_get(filled_words, field);
    if (!count && !((count = arena_alloc(arena, 1, sizeof *count)) &&
                    address_map_put(filled_words, field, count)))
        return false;
    *count += added;
    return true;
}

static bool scan_unknown_word(struct word_visitor *visitor, address_t location, uint64_t word)
{
    struct scanner *scanner = visitor->context;
    struct worker *worker = visitor->worker;
    return word - scanner->start < scanner->size ||
           (count_filled(&scanner->scan->filled_words[worker->index], &worker->python->arena,
                         field_at(scanner, location), 1) &&
            (word - scanner->scan->lowest >= scanner->scan->width ||
             scan_word(scanner, location, word)));
}

static bool scan_tail(struct block_visitor *visitor, address_t address, uint64_t size)
{
    return scan_range(visitor->context, address, size);
}

static bool scan_object(struct worker *worker, const struct heap_object *found, void *context)
{
    if (!profile_is_opaque(found->profile))
        return true;
    const struct type *type = found->object.type;
    struct scanner scanner = *(const struct scanner *)context;
    bool is_global = found->profile->is_namespace || strcmp(type->c_name, "PyCapsule") == 0;
    scanner.holder = found->id;
    scanner.reach = is_global ? REACH_MODULE : REACH_INSTANCE;
    scanner.start = found->object.address;
    scanner.size = scanner.struct_size = type->basicsize;
    scanner.shape = type->address;
    return (unknown_words_visit(found,
                                &(struct word_visitor){scan_unknown_word, worker, &scanner}) &&
            size_visit_tail(worker, found, &(struct block_visitor){scan_tail, &scanner})) ||
           heap_recover_object(worker->heap);
}

/* The jobs are in the order of their holders: the libraries, the objects and the blocks. */
static bool run_job(struct worker *worker, size_t index, void *context)
{
    struct scan *scan = context;
    struct scanner scanner = {scan, worker, .found = &scan->by_job[index]};
    if (index < scan->statics.count) {
        scanner.reach = REACH_LIBRARY;
        scanner.struct_size = UINT64_MAX;
        return scan_stretch(scan->statics.items[index], &scanner);
    }
    index -= scan->statics.count;
    if (index < scan->tile_count) {
        const struct heap *heap = worker->heap;
        return !object_set_tile(heap->opaque_objects, heap->objects->tiles.items[index]->start) ||
               heap_visit_tile(worker, index, scan_object, &scanner);
    }
    size_t first = scan->first_block + (index - scan->tile_count) * BLOCKS_PER_JOB;
    for (size_t i = first; i < min_u64(first + BLOCKS_PER_JOB, scan->native->blocks.count); i++) {
        if (!scan_block(scanner, &scan->native->blocks.items[i]))
            return false;
    }
    return true;
}

static bool add_pointers(struct native *native, const pointer_list *found)
{
    size_t count = native->pointers.count + found->count;
    if (count >= UINT32_MAX / 2)
        return fail(ERROR_UNSUPPORTED, "native memory has more pointers than obhead has room for; "
                                       "`obhead heap` and `obhead memory` work without them");
    if (!vector_reserve(&native->pointers, count))
        return false;
    vector_for_each (pointer, found)
        native->pointers.items[native->pointers.count++] = *pointer;
    return true;
}

static bool add_filled_words(struct native *native, const struct address_map *filled_words)
{
    for (size_t i = 0; i < filled_words->capacity; i++) {
        struct address_map_entry entry = filled_words->entries[i];
        if (entry.value && !count_filled(&native->filled_words, &native->arena, entry.key,
                                         *(const uint64_t *)entry.value))
            return false;
    }
    return true;
}

static void index_pointers(struct native *native, size_t first_block, size_t at)
{
    for (size_t i = first_block; i < native->blocks.count; i++) {
        while (at < native->pointers.count &&
               native->pointers.items[at].holder < native->first_id + i)
            at++;
        native->blocks.items[i].first_pointer = (uint32_t)at;
    }
}

static void scan_free(struct scan *scan)
{
    vector_free(&scan->statics);
    free(scan->by_job);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        address_map_free(&scan->filled_words[i]);
}

static bool run_scan(struct scan *scan)
{
    struct native *native = scan->native;
    struct regions regions = target_regions(native->heap->python->target);
    size_t first_pointer = native->pointers.count;
    size_t block_jobs =
        align_up(native->blocks.count - scan->first_block, BLOCKS_PER_JOB) / BLOCKS_PER_JOB;
    size_t jobs = scan->statics.count + scan->tile_count + block_jobs;
    vector_for_each (region, &regions) {
        if (!region->writable)
            continue;
        scan->lowest = scan->width ? scan->lowest : region->start;
        scan->width = region->end - scan->lowest;
    }
    if (!(scan->by_job = sparse_array(jobs, sizeof *scan->by_job)))
        return false;
    bool ok = heap_run(native->heap, "following native pointers", jobs, run_job, scan);
    for (size_t i = 0; i < jobs; i++) {
        ok = ok && add_pointers(native, &scan->by_job[i]);
        vector_free(&scan->by_job[i]);
    }
    for (size_t i = 0; i < MAX_WORKERS; i++)
        ok = ok && add_filled_words(native, &scan->filled_words[i]);
    index_pointers(native, scan->first_block, first_pointer);
    return ok;
}

static bool add_statics(struct window data, void *context)
{
    struct scan *scan = context;
    return vector_push(&scan->statics, data);
}

bool pointer_scan_heap(struct native *native, const mapping_list *mappings)
{
    struct heap *heap = native->heap;
    CLEANUP(scan_free)
    struct scan scan = {native, mappings, .tile_count = heap->objects->tiles.count};
    return allocator_visit_statics(heap->python->target, &heap->map, add_statics, &scan) &&
           run_scan(&scan);
}

bool pointer_scan_mapped_blocks(struct native *native)
{
    CLEANUP(scan_free)
    struct scan scan = {native, &(mapping_list){0}, .first_block = native->allocated_count};
    return run_scan(&scan);
}
