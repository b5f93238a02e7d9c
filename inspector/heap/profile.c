#include "heap/profile.h"

enum {
    MAX_UNKNOWN_WORDS = 1 << 16 /* a parser may keep a stack of many KiB before its pointers */
};

static bool is_known_word(const struct type *type, uint64_t offset)
{
    for (size_t i = 0; i < type->reference_count; i++) {
        if (type->references[i].offset == offset)
            return true;
    }
    return (int64_t)offset == type->dictoffset || (int64_t)offset == type->weaklistoffset;
}

/* Lists the words that C subclasses add to the kind's struct. Python subclasses add only slots. */
static bool list_unknown_words(struct python *python, struct profile *profile)
{
    const struct type *type = profile->type;
    const struct type *known = type->kind_type;
    const struct type *c_type = type;
    while (c_type != known && c_type->base &&
           (c_type->basicsize <= known->basicsize || !type_is_from_c(python, c_type)) &&
           c_type->itemsize == c_type->base->itemsize)
        c_type = c_type->base;
    CLEANUP(vector_free) VECTOR(uint32_t) words = {0};
    struct field state = python->layout->module_state.block;
    if (type->kind_id == KIND_MODULE && state.present && !vector_push(&words, state.offset))
        return false;
    if ((c_type == known || known->itemsize == 1) && !words.count)
        return true;
    profile->has_unknown_items =
        !known->itemsize && c_type->itemsize && c_type->itemsize % WORD == 0;

    uint64_t start = align_up(max_u64(known->basicsize, python->layout->object.shape.size), WORD);
    uint64_t end = min_u64(c_type->basicsize, start + MAX_UNKNOWN_WORDS * WORD);
    for (uint64_t offset = start; offset + WORD <= end; offset += WORD) {
        if (!is_known_word(c_type, offset) && !vector_push(&words, (uint32_t)offset))
            return false;
    }
    profile->unknown_count = (uint32_t)words.count;
    profile->unknown_words =
        arena_copy(&python->arena, words.items, words.count * sizeof *words.items);
    return profile->unknown_words != NULL;
}

struct profile *profile_load(struct python *python, struct profiles *profiles, address_t address)
{
    const struct type *type = type_at(python, address);
    struct profile *profile = type ? arena_alloc(&python->arena, 1, sizeof *profile) : NULL;
    if (!profile)
        return NULL;
    const struct kind *kind = type->kind;
    /* From 3.6 to 3.12 the tables of dicts and instances are fully written, unlike any header. */
    bool has_only_tables = !python->features.python2 && python->features.values != VALUES_INLINE &&
                           (type->kind_id == KIND_DICT || !kind->blocks);
    *profile = (struct profile){
        .type = type,
        .prefix = type->prefix.preheader + type->prefix.gc_head,
        .has_children =
            kind->items || type->reference_count || type->dictoffset || type->has_managed_dict,
        .has_blocks =
            kind->blocks || (type->has_managed_dict && python->features.values != VALUES_INLINE),
        .blocks_may_be_stale = !has_only_tables,
        .is_namespace = type->kind_id == KIND_TYPE || type->kind_id == KIND_MODULE,
        .owns_type = type->flags & TYPE_FLAG_HEAP,
        .is_classic = type->kind_id == KIND_CLASSIC_INSTANCE,
        .tally = tally_in(&profiles->census, &python->arena, address),
    };
    if (!kind->form && !type->itemsize && !type->has_inline_values)
        profile->fixed_size = profile->prefix + (uint32_t)type->basicsize;
    if (!profile->tally || !list_unknown_words(python, profile))
        return NULL;
    profile->is_plain = !profile->has_blocks && !profile_is_opaque(profile) &&
                        !profile->is_namespace && !profile->is_classic;
    return address_map_put(&profiles->by_type, address, profile) ? profile : NULL;
}
