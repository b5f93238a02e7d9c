/* What the heap needs to know of a type, worked out once for all its instances. */
#pragma once

#include "heap/tally.h"
#include "object/object.h"

struct profile {
    const struct type *type;
    uint32_t prefix;     /* the bytes before an instance, in its block */
    uint32_t fixed_size; /* with the prefix; 0 where instances differ */
    bool has_children;
    bool has_blocks;         /* that its kind names, or an array of values */
    bool blocks_may_deceive; /* what they were filled with before may pass for an object */
    bool is_namespace;       /* a type or a module */
    bool is_plain;           /* there is no more to the census of an instance than its own size */
    bool owns_type;          /* an instance holds a reference to it */
    bool is_classic;         /* Python 2's `instance`, whose instances each name their class */
    struct tally *tally;     /* in the worker's census */

    /* The words of a C struct that nothing describes, which may be references. */
    const uint32_t *unknown_words;
    uint32_t unknown_count;
    bool has_unknown_items; /* and those after tp_basicsize */
};

static inline bool profile_is_opaque(const struct profile *profile)
{
    return profile->unknown_count || profile->has_unknown_items;
}

static inline bool profile_has_references(const struct profile *profile)
{
    return profile->has_children || profile->owns_type || profile_is_opaque(profile);
}
