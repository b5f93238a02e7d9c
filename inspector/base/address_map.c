/* An open-addressing hash table: insertion and growth. */
#include "base/address_map.h"

#include "base/error.h"

static bool grow(struct address_map *map)
{
    struct address_map larger = {.capacity = max_u64(64, 2 * map->capacity), .count = map->count};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return fail_no_memory();
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value)
            *address_map_probe(&larger, map->entries[i].key) = map->entries[i];
    }
    free(map->entries);
    *map = larger;
    return true;
}

bool address_map_put(struct address_map *map, address_t key, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    struct address_map_entry *entry = address_map_probe(map, key);
    map->count += !entry->value;
    *entry = (struct address_map_entry){key, value};
    return true;
}

void address_map_free(struct address_map *map)
{
    free(map->entries);
    *map = (struct address_map){0};
}
