/* For heap.c: the ways in which objects are found, and what they share. */
#pragma once

#include "heap/search/claims.h"

/* One worker's findings. */
struct search {
    _Alignas(CACHE_LINE) struct worker *worker;
    struct claims claims;
    address_list impostors; /* what passes for an object, but is the inside of another's block */
    address_list doubtful;  /* what counts as an object only if something refers to it */
    address_list strays;    /* objects that references lead to, and that the index lacks */
    address_list classes_and_modules;
    VECTOR(struct window) large_blocks; /* that are in use and start with no object */
    bool saw_damage;                    /* an exact reference led to no sound object */
};

MUST_CHECK bool search_count_parts(struct search *search, const struct heap_object *found,
                                   uint64_t size);

/* Adds it to the census alone. `size` is what it takes of its own block. */
MUST_CHECK static inline bool search_count(struct search *search, const struct heap_object *found,
                                           uint64_t size)
{
    if (!found->profile->is_plain)
        return search_count_parts(search, found, size);
    found->profile->tally->count++;
    found->profile->tally->bytes += (int64_t)size;
    return true;
}

/* And to the index. */
MUST_CHECK bool search_admit(struct search *search, const struct heap_object *found, uint64_t size);

/* Takes them out again, where they were admitted. */
MUST_CHECK bool search_expel_impostors(struct search *search);

/* In the allocators' blocks. There is a search for each worker. */
MUST_CHECK bool search_blocks(struct heap *heap, struct search *searches);

/* In the binaries' data: those that are certain. */
MUST_CHECK bool search_statics(struct search *search);

/* Whatever the objects in `holders` lead to and the index lacks. Empties the list. */
MUST_CHECK bool search_references(struct search *search, address_list *holders);

/* Whether objects may lie outside the allocators, or inside large blocks that nothing owns. */
MUST_CHECK bool search_unexplained(struct heap *heap, const struct search *searches,
                                   bool *may_hold_objects);

/* As search_references(), from the roots and from every object. They must be numbered. */
MUST_CHECK bool search_everywhere(struct heap *heap, struct search *searches);
