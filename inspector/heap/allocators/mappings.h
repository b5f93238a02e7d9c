/* The anonymous memory that is neither a stack nor in an allocator that can be walked. */
#pragma once

#include "heap/allocators/allocator_map.h"

/* Whole pages of one region. The kernel merges neighbours, so this may be several mmap() calls. */
struct mapping {
    address_t start;
    address_t end;
    struct module *owner;  /* the library whose data leads here, or NULL */
    const char *allocator; /* the owner's, such as "jemalloc"; NULL if it has none */
    bool exports_malloc;   /* so the owner may have replaced glibc's for the whole process */
    bool is_shared_memory; /* MAP_SHARED, or a file that exists only in memory */
    bool is_reserve;       /* what CPython's own mimalloc has mapped, and made no pages of */
};

typedef VECTOR(struct mapping) mapping_list;

/* Returns the mapping around the address, or NULL. */
static inline const struct mapping *mapping_at(const mapping_list *mappings, address_t address)
{
    const struct mapping *mapping = vector_last_at_most(mappings, start, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

/* Fills an empty list, in order of address. The mappings have no owners yet. */
MUST_CHECK bool mappings_list(const struct allocator_map *map, mapping_list *mappings);
