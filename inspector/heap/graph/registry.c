#include "heap/graph/registry.h"

#include "object/children.h"

enum {
    LARGEST_WRAPPER = 16 * WORD, /* the bytes in which a wrapper says where its value is */
    LONGEST_VALUE_ARRAY = 16,    /* words, of a wrapper that has a value for each of its bases */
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

/* The second base of a C++ class lies inside the value, and has an entry of its own. */
static bool is_in_block(struct worker *worker, address_t start, address_t key)
{
    struct block block;
    return start < key && survey_block_at(worker->python, &worker->heap->survey, start, &block) &&
           block.start == start && key - start < block.pool.block_size;
}

static bool is_in_array(struct worker *worker, address_t array, address_t key)
{
    const struct survey *survey = &worker->heap->survey;
    struct block block;
    if (!survey_block_at(worker->python, survey, array, &block) || block.start != array ||
        block.pool.block_size > LONGEST_VALUE_ARRAY * WORD)
        return false;
    const uint8_t *bytes = extents_peek(&survey->extents, array, block.pool.block_size);
    for (uint64_t at = 0; bytes && at + WORD <= block.pool.block_size; at += WORD) {
        if (load_word(bytes + at) == key)
            return true;
    }
    return false;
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
            is_in_block(worker, word, key) || is_in_array(worker, word, key))
            return true;
    }
    return false;
}

address_t registry_key_at(struct worker *worker, address_t location, address_t object)
{
    const struct extents *extents = &worker->heap->survey.extents;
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
