/*
 * Objects/unicodeobject.c maps each interned string to itself. The pointer to that dict has moved
 * between releases, and a stripped binary does not name it, so the dict is known by its entries.
 */
#include "heap/graph/interned.h"

#include "object/dict.h"
#include "object/sharing.h"
#include "target/modules/module.h"

enum {
    CHECKED_ENTRIES = 64
};

struct table_search {
    struct heap *heap;
    address_t dict;
    uint64_t length;
};

static bool maps_interned_strings(struct python *python, struct dict_cursor *cursor)
{
    for (unsigned i = 0; i < CHECKED_ENTRIES; i++) {
        struct dict_entry entry;
        struct object key;
        struct sharing sharing;
        if (!dict_next(cursor, &entry) || entry.key != entry.value ||
            !object_open(python, entry.key, &key) || !sharing_of(python, key, &sharing) ||
            !sharing.is_interned)
            return false;
    }
    return true;
}

/* A program's own dict of that form can only be a subset, so the largest is the table. */
static void search_words(struct table_search *search, const uint8_t *bytes, uint64_t size)
{
    struct python *python = search->heap->python;
    for (uint64_t at = 0; at + WORD <= size; at += WORD) {
        address_t word = load_word(bytes + at);
        struct object object;
        struct dict_cursor cursor;
        if (object_set_has(search->heap->objects, word) && object_open(python, word, &object) &&
            object.type->kind_id == KIND_DICT && dict_open_object(python, object, &cursor) &&
            cursor.length > search->length && maps_interned_strings(python, &cursor)) {
            search->dict = word;
            search->length = cursor.length;
        }
    }
}

static bool search_data(struct window data, void *context)
{
    struct table_search *search = context;
    struct python *python = search->heap->python;
    if (target_module_at(python->target, data.start) == python->layout->interpreter)
        search_words(search, data.bytes, data.size);
    return true;
}

address_t interned_find(struct heap *heap, address_t interpreter, bool is_main)
{
    struct table_search search = {.heap = heap};
    uint64_t size = heap->python->layout->interpreter_state.shape.size;
    const uint8_t *state = extents_peek(&heap->map.extents, interpreter, size);
    if (state)
        search_words(&search, state, size);
    if (!search.dict && is_main)
        allocator_visit_statics(heap->python->target, &heap->map, search_data, &search);
    return search.dict;
}
