#include "heap/audit/pointer_count.h"

#include "heap/audit/declared.h"
#include "heap/audit/foreign.h"
#include "heap/audit/hands.h"
#include "heap/graph/references.h"
#include "heap/graph/registry.h"
#include "heap/graph/unknown_words.h"
#include "heap/search/recognize.h"
#include "heap/size.h"
#include "object/dict.h"
#include "object/string.h"
#include "runtime/threads.h"
#include "target/regions.h"

enum {
    LONGEST_PART = 4096,     /* a pointer further into a C struct is not looked for */
    SMALLEST_TABLE_LOG2 = 3, /* Objects/dictobject.c: PyDict_LOG_MINSIZE */
};

enum part_kind {
    PART_HEADER,
    PART_CONTENT, /* a string's text, or a C value in the object */
    PART_BLOCK,
    PART_KINDS,
};

struct subject_tally {
    address_t object;
    uint32_t pointers[PART_KINDS];
    uint32_t from_objects; /* pointers in objects, for which the graph has no edge */
    bool may_be_registered;
    bool may_have_been_spare; /* a list or a dict */
    bool has_uncounted;       /* a word points to its header, and is an edge or an entry */
};

struct part {
    address_t start;
    uint64_t size;
    enum part_kind kind;
    struct subject_tally *tally;
};

struct entry {
    struct subject_tally *tally;
    address_t key;
};

struct range {
    address_t start;
    address_t end;
};

typedef VECTOR(struct range) range_list; /* sorted */

struct counter {
    struct heap *heap;
    struct subject_tally *tallies;
    VECTOR(struct part) parts;     /* sorted */
    struct object_set *part_words; /* a bit for each word of each part */
    struct object_set *known;      /* the blocks that the kinds describe, by their starts */
    struct address_map running;    /* the objects that hold running frames */
    range_list gaps;               /* the parts of stacks that are not in use */
    range_list states;             /* of the interpreters and their threads */
    VECTOR(struct entry) entries;  /* of registries */
    struct subject_tally *at_hand; /* while its parts are listed */
};

static void counter_free(struct counter *counter)
{
    free(counter->tallies);
    vector_free(&counter->parts);
    object_set_destroy(counter->part_words);
    object_set_destroy(counter->known);
    address_map_free(&counter->running);
    vector_free(&counter->gaps);
    vector_free(&counter->states);
    vector_free(&counter->entries);
}

static bool add_word(struct object_set *set, address_t address)
{
    return address >> 32 >= TILE_TABLES || object_set_add(set, address, tile_bit_of(address));
}

static bool add_part(struct counter *counter, enum part_kind kind, address_t start, uint64_t size)
{
    size = min_u64(size, LONGEST_PART);
    for (uint64_t at = 0; at < size; at += WORD) {
        if (!add_word(counter->part_words, start + at))
            return false;
    }
    return !size ||
           vector_push(&counter->parts, (struct part){start, size, kind, counter->at_hand});
}

static bool add_text_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    (void)size;
    return add_part(visitor->context, PART_CONTENT, address, 1);
}

static bool add_inferred_block(struct inferred_visitor *visitor, const struct inferred_block *block)
{
    /* malloc's pointers to the next chunk point to the last word of this one. */
    return add_part(visitor->context, PART_BLOCK, block->start,
                    max_u64(block->size, 2 * WORD) - WORD);
}

static bool note_callback(struct child_visitor *visitor, const struct child *child)
{
    *(bool *)visitor->context |= child->name && strstr(child->name, "callback");
    return true;
}

/* C code leaves a weak reference to its callback to release, as pybind11 does. Until then the
 * referent points to it. The interpreter clears the callback when the referent dies. */
static bool count_referent(struct counter *counter, const struct heap_object *found)
{
    bool has_callback = false;
    bool is_read = object_visit_children(counter->heap->python, found->object,
                                         &(struct child_visitor){note_callback, &has_callback, 0});
    counter->at_hand->from_objects += has_callback;
    return is_read;
}

static bool add_contents(struct counter *counter, const struct heap_object *found)
{
    struct heap *heap = counter->heap;
    struct object object = found->object;
    struct characters text;
    uint64_t header = heap->workers->header.size;
    if (has_characters(object))
        return string_characters(heap->python, object, &text) &&
               add_part(counter, PART_CONTENT, text.data, 1) &&
               size_visit_known_blocks(heap->python, object,
                                       &(struct block_visitor){add_text_block, counter});
    if (object.type->kind == &weak_reference_kind)
        return count_referent(counter, found);
    if (!profile_is_opaque(found->profile) || is_class(object))
        return true;
    counter->at_hand->may_be_registered = true;
    return add_part(counter, PART_CONTENT, object.address + header,
                    object.type->basicsize - header) &&
           inferred_visit(heap->workers, found,
                          &(struct inferred_visitor){NULL, add_inferred_block, counter});
}

static int compare_starts(const void *left, const void *right)
{
    return compare_u64(load_word(left), load_word(right));
}

static bool list_parts(struct counter *counter, const pointer_count_list *counts)
{
    for (size_t i = 0; i < counts->count; i++) {
        struct heap_object found;
        if (!heap_object_by_id(counter->heap, counts->items[i].id, &found))
            return false;
        counter->at_hand = &counter->tallies[i];
        counter->at_hand->object = found.object.address;
        counter->at_hand->may_have_been_spare =
            found.object.type->kind == &list_kind || found.object.type->kind == &dict_kind;
        /* A frame's references carry tags in their low bits. */
        if (!add_part(counter, PART_HEADER, found.object.address, WORD) ||
            !(add_contents(counter, &found) || heap_survive_object(counter->heap)))
            return false;
    }
    vector_sort(&counter->parts, compare_starts);
    return true;
}

static bool add_known_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    (void)size;
    return add_word(visitor->context, address);
}

static bool list_known_blocks(struct worker *worker, const struct heap_object *found, void *context)
{
    struct block_visitor visitor = {add_known_block, context};
    /* An array's data may hold pointers that its kind does not describe. */
    if (!found->profile->has_blocks || found->object.type->kind == &ndarray_kind)
        return true;
    return size_visit_known_blocks(worker->python, found->object, &visitor) ||
           heap_survive_object(worker->heap);
}

static bool add_state(struct counter *counter, address_t start, uint64_t size)
{
    return vector_push(&counter->states, (struct range){start, start + size});
}

static bool list_ranges(struct counter *counter)
{
    struct python *python = counter->heap->python;
    struct shape state = python->layout->thread_state.shape;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!thread_list_make(python, &list))
        return false;
    vector_for_each (interpreter, &list.interpreters) {
        if (!add_state(counter, interpreter->address, python->layout->interpreter_state.shape.size))
            return false;
    }
    vector_for_each (thread, &list.threads) {
        struct range frames = {declared_word(python, state, thread->state, "datastack_top"),
                               declared_word(python, state, thread->state, "datastack_limit")};
        address_t sp = thread->native ? thread->native->sp : 0;
        const struct region *stack = target_region_at(python->target, sp);
        bool is_own = stack && (stack->kind == REGION_STACK || stack->kind == REGION_ANONYMOUS) &&
                      !survey_span_at(&counter->heap->survey, sp);
        if (!add_state(counter, thread->state, python->layout->whole_thread_state.shape.size) ||
            !vector_push(&counter->gaps, frames) ||
            (is_own && !vector_push(&counter->gaps, (struct range){stack->start, sp - RED_ZONE})))
            return false;
    }
    vector_sort(&counter->gaps, compare_starts);
    vector_sort(&counter->states, compare_starts);
    return true;
}

static bool is_within(const range_list *ranges, address_t address)
{
    const struct range *range = vector_last_at_most(ranges, start, address);
    return range && address < range->end;
}

/* The interpreter's arrays of spare lists and dicts go on pointing to those that were taken. */
static bool may_be_stale(const struct counter *counter, const struct subject_tally *tally,
                         address_t location)
{
    struct python *python = counter->heap->python;
    return is_within(&counter->gaps, location) ||
           (tally->may_have_been_spare &&
            (is_within(&counter->states, location) ||
             target_module_at(python->target, location) == python->layout->interpreter));
}

/* One that no dict has waits for the next, with its old entries. */
static bool is_dict_table(struct python *python, struct payload block)
{
    const struct layout *layout = python->layout;
    struct view table = {block.start, block.bytes};
    struct dict_cursor cursor;
    return !python->features.python2 && block.size >= layout->dict_keys.shape.size &&
           (view_get(table, layout->dict_keys.size) == 1U << SMALLEST_TABLE_LOG2 ||
            view_get(table, layout->dict_keys.log2_size) == SMALLEST_TABLE_LOG2) &&
           dict_open_keys(python, block.start, &cursor) &&
           block.size - dict_keys_size(&cursor) < 4 * WORD;
}

static bool count_word(struct counter *counter, struct worker *worker, address_t owner,
                       address_t location, uint64_t word)
{
    const struct part *part = vector_last_at_most(&counter->parts, start, word);
    if (!part || word - part->start >= part->size || may_be_stale(counter, part->tally, location))
        return true;
    struct subject_tally *tally = part->tally;
    bool is_header = part->kind == PART_HEADER;
    const uint8_t *next = extents_peek(&counter->heap->survey.extents, location + WORD, WORD);
    bool is_key = !is_header && next && load_word(next) == tally->object;
    address_t key = tally->may_be_registered && (is_header || is_key)
                        ? registry_key_at(worker, location + (is_key ? WORD : 0), tally->object)
                        : 0;
    if (!key && !(is_header ? owner : owner == tally->object))
        __atomic_fetch_add(&tally->pointers[part->kind], 1, __ATOMIC_RELAXED);
    else if (is_header)
        __atomic_store_n(&tally->has_uncounted, true, __ATOMIC_RELAXED);
    if (!key || !is_header)
        return true;
    pthread_mutex_lock(&counter->heap->lock);
    bool is_kept = vector_push(&counter->entries, (struct entry){tally, key});
    pthread_mutex_unlock(&counter->heap->lock);
    return is_kept;
}

/* `owner` is the object that the memory is, or is an inferred block of; else 0. */
static bool count_words(struct counter *counter, struct worker *worker, struct payload memory,
                        address_t owner)
{
    address_t end = (memory.start + memory.size) & -(uint64_t)WORD;
    for (address_t at = memory.start; at < end; at += WORD) {
        if (at % SCAN_STEP == 0 &&
            (at = target_skip_untouched(worker->python->target, at, end)) == end)
            break;
        uint64_t word = load_word(memory.bytes + (at - memory.start));
        if (object_set_has(counter->part_words, word & -(uint64_t)WORD) &&
            !count_word(counter, worker, owner, at, word))
            return false;
    }
    return true;
}

static bool lies_elsewhere(struct reference_visitor *visitor, const struct reference *reference)
{
    return reference->location != *(const address_t *)visitor->context;
}

/* A kind may leave fields out of its references: a module's definition, an array's allocator. */
static bool count_in_fields(struct counter *counter, struct worker *worker,
                            const struct heap_object *found)
{
    for (uint64_t at = worker->header.size; at < found->object.type->kind_type->basicsize;
         at += WORD) {
        address_t location = found->object.address + at;
        struct reference_visitor visitor = {lies_elsewhere, worker, &location, false};
        uint64_t word = 0;
        if (!read_word(worker->python, location, &word))
            return heap_survive_object(worker->heap);
        const struct part *part = object_set_has(counter->part_words, word)
                                      ? vector_last_at_most(&counter->parts, start, word)
                                      : NULL;
        if (!part || part->kind != PART_HEADER || (int64_t)at == found->object.type->weaklistoffset)
            continue;
        if (references_visit(found, &visitor))
            __atomic_fetch_add(&part->tally->from_objects, 1, __ATOMIC_RELAXED);
        else if (!visitor.stopped)
            return false;
    }
    return true;
}

static bool count_in_block(struct counter *counter, struct worker *worker, struct payload block)
{
    const struct heap *heap = counter->heap;
    struct heap_object found;
    bool may_be_object = recognize_payload(&block);
    if (may_be_object && recognize_object(worker, block, &found) &&
        object_set_has(heap->objects, found.object.address)) {
        const struct kind *kind = found.object.type->kind;
        if ((kind == &module_kind || (kind != &plain_kind && kind->shape == KIND_SHAPE(object))) &&
            !count_in_fields(counter, worker, &found))
            return false;
        /* The graph has no edges for the value stack of a running frame. */
        if (address_map_get(&counter->running, found.object.address))
            return count_words(counter, worker, block, 0);
        /* The rest of the block has what its last user left. */
        if (found.profile->fixed_size)
            block.size = min_u64(block.size, found.profile->fixed_size);
        return !(profile_is_opaque(found.profile) || found.profile->is_namespace) ||
               count_words(counter, worker, block, found.object.address);
    }
    /* A free-threaded list has its capacity before its items. */
    if (object_set_has(counter->known, block.start) ||
        (block.size > WORD && object_set_has(counter->known, block.start + WORD)) ||
        (may_be_object && recognize_spare(worker, block)) || is_dict_table(worker->python, block))
        return true;
    const struct inferred_block *inferred =
        vector_last_at_most(&heap->inferred_blocks, start, block.start);
    return count_words(counter, worker, block,
                       inferred && inferred->start == block.start ? inferred->owner : 0);
}

static bool count_in_pool(struct worker *worker, const struct span *span, const struct pool *pool,
                          void *context)
{
    (void)span;
    struct free_blocks unused;
    if (!pool_find_free(worker->python, pool, &unused))
        return false;
    for (uint32_t i = 0; i < pool->carved; i++) {
        struct payload block = {.start = pool->first + i * pool->block_size, pool->block_size};
        if (!is_free_block(&unused, i) &&
            (block.bytes = extents_peek(&worker->heap->survey.extents, block.start, block.size)) &&
            !count_in_block(context, worker, block))
            return false;
    }
    return true;
}

/* The first jobs are the allocators' spans, and the others what each window has outside those. */
static bool count_in_job(struct worker *worker, size_t index, void *context)
{
    const struct survey *survey = &worker->heap->survey;
    if (index < survey->spans.count)
        return heap_visit_pools(worker, &survey->spans.items[index], count_in_pool, context);
    struct window window = survey->extents.windows.items[index - survey->spans.count];
    address_t last = window.start + window.size;
    address_t start = window.start;
    for (size_t i = survey_span_after(survey, start); start < last; i++) {
        struct span span = i < survey->spans.count ? survey->spans.items[i]
                                                   : (struct span){.start = last, .end = last};
        address_t end = min_u64(span.start, last);
        if (start < end &&
            !count_words(
                context, worker,
                (struct payload){start, end - start, window.bytes + (start - window.start)}, 0))
            return false;
        start = span.end;
    }
    return true;
}

static bool count_in_registers(struct counter *counter)
{
    struct target *target = counter->heap->python->target;
    for (size_t i = 0; i < target_thread_count(target) * NATIVE_THREAD_REGISTERS; i++) {
        uint64_t word = native_thread_register(target_thread(target, i / NATIVE_THREAD_REGISTERS),
                                               i % NATIVE_THREAD_REGISTERS);
        if (!count_word(counter, counter->heap->workers, 0, 0, word))
            return false;
    }
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *first = left;
    const struct entry *second = right;
    return first->tally == second->tally ? compare_u64(first->key, second->key)
                                         : compare_u64(first->tally->object, second->tally->object);
}

/* A registry has each key once. Another pair of the same form may own, as a Py_buffer does. */
static void count_repeated_entries(struct counter *counter)
{
    vector_sort(&counter->entries, compare_entries);
    for (size_t i = 1; i < counter->entries.count; i++) {
        const struct entry *entry = &counter->entries.items[i];
        entry->tally->pointers[PART_HEADER] += !compare_entries(entry - 1, entry);
    }
}

bool pointer_counts_take(const struct graph *graph, pointer_count_list *counts)
{
    static const char stage[] = "counting pointers in C";
    struct heap *heap = graph->heap;
    CLEANUP(counter_free) struct counter counter = {.heap = heap};
    CLEANUP(free_pointer) uint8_t *is_pointed_to = foreign_pointers_find(heap);
    vector_for_each (root, &graph->roots) {
        if (root->kind == ROOT_THREAD && !root->is_counted &&
            !address_map_put(&counter.running, root->object, heap))
            return false;
    }
    size_t jobs = heap->survey.spans.count + heap->survey.extents.windows.count;
    if (!is_pointed_to || !(counter.tallies = flat_array(counts->count, sizeof *counter.tallies)) ||
        !(counter.part_words = object_set_create()) || !(counter.known = object_set_create()) ||
        !list_parts(&counter, counts) || !list_ranges(&counter) ||
        !heap_visit_all(heap, stage, list_known_blocks, counter.known) ||
        !heap_run(heap, stage, jobs, count_in_job, &counter) || !count_in_registers(&counter))
        return false;
    count_repeated_entries(&counter);
    for (size_t i = 0; i < counts->count; i++) {
        struct pointer_count *count = &counts->items[i];
        const struct subject_tally *tally = &counter.tallies[i];
        /* foreign.h knows more of which words are stale, so it decides whether there are any. */
        uint32_t direct = (uint32_t)max_u64(tally->pointers[PART_HEADER], !tally->has_uncounted);
        count->owners = (is_pointed_to[count->id] ? direct : 0) + tally->pointers[PART_CONTENT] +
                        tally->from_objects;
        count->from_objects = tally->from_objects;
        count->to_blocks = tally->pointers[PART_BLOCK];
    }
    return true;
}
