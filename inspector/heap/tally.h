/* Counts of objects and their bytes, by class. */
#pragma once

#include "base/vector.h"
#include "object/python.h"

struct tally {
    address_t class; /* a type, or a classic class */
    int64_t count;
    int64_t bytes;
};

typedef VECTOR(struct tally) tally_list;

/* Returns the map's tally for a class, which starts at zero; NULL when memory runs out. */
struct tally *tally_in(struct address_map *map, struct arena *arena, address_t class);

/* Counts one more object of the class. */
MUST_CHECK static inline bool tally_add(struct address_map *map, struct arena *arena,
                                        address_t class, uint64_t bytes)
{
    struct tally *tally = address_map_get(map, class);
    if (!tally && !(tally = tally_in(map, arena, class)))
        return false;
    tally->count++;
    tally->bytes += (int64_t)bytes;
    return true;
}

/* Appends the tallies of a map. */
MUST_CHECK bool tally_list_add(tally_list *list, const struct address_map *map);

/* Leaves one tally for each class that has instances, the most bytes first. */
void tally_list_merge(tally_list *list);

/* Returns the name of the tally's class. */
const char *tally_name(struct python *python, const struct tally *tally);
