/* The facts about a type that the heap needs, computed once for all its instances. */
#pragma once

#include "heap/tally.h"
#include "object/object.h"

struct profile {
    const struct type *type;
    uint32_t prefix;     /* the bytes before an instance, in its block */
    uint32_t fixed_size; /* with the prefix; 0 where instances differ */
    bool has_children;
    bool has_blocks;          /* blocks that the kind names, or an array of values */
    bool blocks_may_be_stale; /* stale data in the blocks may look like an object */
    bool is_namespace;        /* a type or a module */
    bool is_plain;            /* the census needs only an instance's own size */
    bool owns_type;           /* an instance holds a reference to the type */
    bool is_classic;          /* Python 2's `instance`, whose instances each name their class */
    struct tally *tally;      /* in the worker's census */

    /* The words of a C struct that nothing describes, which may be references. */
    const uint32_t *unknown_words;
    uint32_t unknown_count;
    bool has_unknown_items; /* the words after tp_basicsize are unknown too */
};

/* The types that one worker has seen. */
struct profiles {
    struct address_map by_type;
    struct address_map census; /* a struct tally for each class */
};

/* Makes and adds a type's profile. Returns NULL, with the error set, if no type is there. */
struct profile *profile_load(struct python *python, struct profiles *profiles, address_t address);

static inline bool profile_is_opaque(const struct profile *profile)
{
    return profile->unknown_count || profile->has_unknown_items;
}

static inline bool profile_has_references(const struct profile *profile)
{
    return profile->has_children || profile->owns_type || profile_is_opaque(profile);
}
