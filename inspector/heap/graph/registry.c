#include "heap/graph/registry.h"

enum {
    LARGEST_WRAPPER = 16 * WORD, /* the bytes in which a wrapper says where its value is */
    LONGEST_VALUE_ARRAY = 16,    /* in words, for a wrapper with several C++ bases */
};

static bool has_c_metatype(struct python *python, const struct type *type)
{
    struct object class;
    if (!object_open(python, type->address, &class))
        return false;
    for (const struct type *meta = class.type; meta && meta != meta->kind_type; meta = meta->base) {
        if (type_is_from_c(python, meta))
            return true;
    }
    return false;
}

/* A second C++ base lies inside the value's block, and has an entry of its own. A wrapper with a
 * value for each of its bases points to an array of them. */
static bool block_has_key(struct worker *worker, address_t start, address_t key)
{
    const struct allocator_map *map = &worker->heap->map;
    struct block block;
    if (!allocator_block_at(worker->python, map, start, &block) || block.start != start)
        return false;
    uint64_t size = block.pool.block_size;
    const uint8_t *bytes =
        size <= LONGEST_VALUE_ARRAY * WORD ? extents_peek(&map->extents, start, size) : NULL;
    for (uint64_t at = 0; bytes && at + WORD <= size; at += WORD) {
        if (load_word(bytes + at) == key)
            return true;
    }
    return key - start < size;
}

/* The value lies in the object, or the object has its address or a 32-bit distance to it. */
static bool is_value_of(struct worker *worker, const struct heap_object *wrapper, address_t key)
{
    address_t start = wrapper->object.address;
    uint64_t size = wrapper->object.type->basicsize;
    if (key > start && key - start < size)
        return true;
    const struct profile *profile = wrapper->profile;
    for (uint32_t i = 0; i < profile->unknown_count; i++) {
        uint64_t word = 0;
        if (profile->unknown_words[i] >= LARGEST_WRAPPER ||
            !read_word(worker->python, start + profile->unknown_words[i], &word))
            break;
        if (word == key || start + (uint64_t)(int32_t)word == key ||
            block_has_key(worker, word, key))
            return true;
    }
    return false;
}

address_t registry_key_at(struct worker *worker, address_t location, address_t object)
{
    const struct extents *extents = &worker->heap->map.extents;
    const uint8_t *before = extents_peek(extents, location - WORD, WORD);
    address_t key = before ? load_word(before) : 0;
    struct heap_object wrapper;
    return key != object && target_maps(worker->python->target, key) &&
                   heap_object_open(worker, object, &wrapper) && wrapper.profile->unknown_count &&
                   !is_class(wrapper.object) &&
                   has_c_metatype(worker->python, wrapper.object.type) &&
                   is_value_of(worker, &wrapper, key)
               ? key
               : 0;
}
