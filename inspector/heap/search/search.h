/* The searches that find the objects of a heap, and the state that they share. */
#pragma once

#include "heap/heap.h"

/* Fills the heap's index and each worker's census. */
MUST_CHECK bool search_find_objects(struct heap *heap);

enum {
    SMALL_BLOCK = 512 /* a block up to this size is not searched for objects inside it */
};

/* The results of a worker's searches. */
struct search {
    _Alignas(CACHE_LINE) struct worker *worker;
    struct object_set *owned_blocks; /* its own, since a lock for each block would be slow */
    address_list lookalikes; /* what passes for an object, but is the inside of another's block */
    address_list doubtful;   /* objects only if something refers to them */
    address_list unindexed;  /* referenced objects that the index lacks */
    address_list classes_and_modules;
    VECTOR(struct window) large_blocks; /* in use, and with no object at the start */
    bool saw_damage;                    /* an exact reference led to no sound object */
};

MUST_CHECK bool search_count_parts(struct search *search, const struct heap_object *found,
                                   uint64_t size);

/* Adds the object to the census only. `size` is the part of its own block that it takes. */
MUST_CHECK static inline bool search_count(struct search *search, const struct heap_object *found,
                                           uint64_t size)
{
    if (!found->profile->is_plain)
        return search_count_parts(search, found, size);
    found->profile->tally->count++;
    found->profile->tally->bytes += (int64_t)size;
    return true;
}

/* Adds the object to the census and to the index. */
MUST_CHECK bool search_add(struct search *search, const struct heap_object *found, uint64_t size);

/* Removes the false headers from the census and the index. */
MUST_CHECK bool search_remove_lookalikes(struct search *search);

/* Searches the allocators' blocks. `searches` has an item for each worker. */
MUST_CHECK bool search_blocks(struct heap *heap, struct search *searches);

/* Searches the binaries' data for the objects that are certain. */
MUST_CHECK bool search_statics(struct search *search);

/* Adds the objects that `holders` lead to and the index lacks. Empties the list. */
MUST_CHECK bool search_references(struct search *search, address_list *holders);

/* Finds out whether objects may lie outside the allocators, or in large blocks with no owner. */
MUST_CHECK bool search_unexplained(struct heap *heap, const struct search *searches,
                                   bool *may_hold_objects);

/* Follows the references of the roots and of every object. The objects must have their ids. */
MUST_CHECK bool search_everywhere(struct heap *heap, struct search *searches);
