#include "heap/audit/pointer_count.h"

#include "heap/audit/c_words.h"
#include "heap/graph/registry.h"
#include "heap/size.h"
#include "object/children.h"
#include "object/string.h"

enum {
    LONGEST_PART = 4096, /* a pointer further into a C struct is not looked for */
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
};

struct part {
    address_t start;
    uint64_t size;
    enum part_kind kind;
    struct subject_tally *tally;
};

struct entry {
    uint64_t subject; /* an index in `tallies` */
    address_t key;
};

struct counter {
    struct heap *heap;
    struct subject_tally *tallies;
    VECTOR(struct part) parts;     /* sorted */
    struct object_set *part_words; /* a bit for each word of each part */
    VECTOR(struct entry) entries;  /* of registries */
    struct subject_tally *current; /* the subject whose parts are being listed */
};

static void counter_free(struct counter *counter)
{
    free(counter->tallies);
    vector_free(&counter->parts);
    object_set_destroy(counter->part_words);
    vector_free(&counter->entries);
}

static bool add_part(struct counter *counter, enum part_kind kind, address_t start, uint64_t size)
{
    size = min_u64(size, LONGEST_PART);
    for (uint64_t at = 0; at < size; at += WORD) {
        if (!c_words_want(counter->part_words, start + at))
            return false;
    }
    return !size ||
           vector_push(&counter->parts, (struct part){start, size, kind, counter->current});
}

static bool add_text_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    (void)size;
    return add_part(visitor->context, PART_CONTENT, address, 1);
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
    counter->current->from_objects += has_callback;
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
    if (object.type->kind_id == KIND_WEAK_REFERENCE)
        return count_referent(counter, found);
    if (!profile_is_opaque(found->profile) || is_class(object))
        return true;
    counter->current->may_be_registered = true;
    return add_part(counter, PART_CONTENT, object.address + header,
                    object.type->basicsize - header);
}

/* `subjects` has the tallies by id. Other blocks than these can keep no object alive. */
static bool add_blocks(struct counter *counter, const struct native *native,
                       const struct address_map *subjects)
{
    vector_for_each (block, &native->blocks) {
        counter->current = block->leads_to_object ? address_map_get(subjects, block->owner) : NULL;
        /* malloc's pointers to the next chunk point to the last word of this one. */
        if (counter->current &&
            !add_part(counter, PART_BLOCK, block->start, max_u64(block->size, 2 * WORD) - WORD))
            return false;
    }
    return true;
}

static bool list_parts(struct counter *counter, const struct native *native,
                       const pointer_count_list *counts)
{
    CLEANUP(address_map_free) struct address_map subjects = {0};
    for (size_t i = 0; i < counts->count; i++) {
        struct heap_object found;
        if (!heap_object_by_id(counter->heap, counts->items[i].id, &found))
            return false;
        counter->current = &counter->tallies[i];
        counter->current->object = found.object.address;
        /* A frame's references carry tags in their low bits. */
        if (!add_part(counter, PART_HEADER, found.object.address, WORD) ||
            !address_map_put(&subjects, found.id, counter->current) ||
            !(add_contents(counter, &found) || heap_recover_object(counter->heap)))
            return false;
    }
    if (!add_blocks(counter, native, &subjects))
        return false;
    vector_sort_by(&counter->parts, start);
    return true;
}

/* Returns the registry's key if the word is the key or the value of the object's entry; else 0. */
static address_t key_of(struct worker *worker, const struct part *part, address_t location)
{
    address_t object = part->tally->object;
    if (!part->tally->may_be_registered)
        return 0;
    if (part->kind == PART_HEADER)
        return registry_key_at(worker, location, object);
    const uint8_t *next = extents_peek(&worker->heap->map.extents, location + WORD, WORD);
    return next && load_word(next) == object ? registry_key_at(worker, location + WORD, object) : 0;
}

static bool count_word(struct worker *worker, const struct c_word *word, void *context)
{
    struct counter *counter = context;
    const struct part *part = vector_last_at_most(&counter->parts, start, word->value);
    if (!part || word->value - part->start >= part->size)
        return true;
    struct subject_tally *tally = part->tally;
    bool is_header = part->kind == PART_HEADER;
    if (word->is_unlisted_field && is_header) {
        __atomic_fetch_add(&tally->from_objects, word->owner != tally->object, __ATOMIC_RELAXED);
        return true;
    }
    address_t key = key_of(worker, part, word->location);
    if (!key && !(is_header ? word->owner : word->owner == tally->object))
        __atomic_fetch_add(&tally->pointers[part->kind], 1, __ATOMIC_RELAXED);
    return !key || !is_header ||
           heap_push(counter->heap, &counter->entries,
                     (struct entry){tally - counter->tallies, key});
}

/* A registry has each key once. A similar pair may own its object, as a Py_buffer does. */
static void count_repeated_entries(struct counter *counter)
{
    vector_sort_by_two(&counter->entries, subject, key);
    for (size_t i = 1; i < counter->entries.count; i++) {
        const struct entry *entry = &counter->entries.items[i];
        counter->tallies[entry->subject].pointers[PART_HEADER] +=
            entry->subject == entry[-1].subject && entry->key == entry[-1].key;
    }
}

bool pointer_counts_take(const struct graph *graph, pointer_count_list *counts)
{
    struct heap *heap = graph->heap;
    CLEANUP(counter_free) struct counter counter = {.heap = heap};
    if (!(counter.tallies = flat_array(counts->count, sizeof *counter.tallies)) ||
        !(counter.part_words = object_set_create()) ||
        !list_parts(&counter, graph->native, counts) ||
        !c_words_visit(graph, counter.part_words, count_word, &counter))
        return false;
    count_repeated_entries(&counter);
    for (size_t i = 0; i < counts->count; i++) {
        struct pointer_count *count = &counts->items[i];
        const struct subject_tally *tally = &counter.tallies[i];
        count->owners =
            tally->pointers[PART_HEADER] + tally->pointers[PART_CONTENT] + tally->from_objects;
        count->from_objects = tally->from_objects;
        count->to_blocks = tally->pointers[PART_BLOCK];
    }
    return true;
}
