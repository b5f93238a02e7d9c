/* A hash table from target addresses to our own pointers. A zeroed map is empty. */
#pragma once

#include "base/basics.h"

struct address_map_entry {
    address_t key;
    void *value; /* NULL in a free entry */
};

struct address_map {
    struct address_map_entry *entries;
    size_t capacity; /* a power of two, or 0 */
    size_t count;
};

/* Returns the entry that holds the key, or the free entry where it would go. */
static inline struct address_map_entry *address_map_probe(const struct address_map *map,
                                                          address_t key)
{
    for (size_t index = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; index++) {
        struct address_map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (entry->key == key || !entry->value)
            return entry;
    }
}

static inline void *address_map_get(const struct address_map *map, address_t key)
{
    return map->count ? address_map_probe(map, key)->value : NULL;
}

/* Adds or replaces. The value must not be NULL. */
MUST_CHECK bool address_map_put(struct address_map *map, address_t key, void *value);
void address_map_free(struct address_map *map);
