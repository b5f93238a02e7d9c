#include "heap/tally.h"

#include "object/class.h"

struct tally *tally_in(struct address_map *map, struct arena *arena, address_t class)
{
    struct tally *tally = address_map_get(map, class);
    if (tally)
        return tally;
    tally = arena_copy(arena, &(struct tally){.class = class}, sizeof *tally);
    return tally && address_map_put(map, class, tally) ? tally : NULL;
}

bool tally_list_add(tally_list *list, const struct address_map *map)
{
    for (size_t i = 0; i < map->capacity; i++) {
        const struct tally *tally = map->entries[i].value;
        if (tally && !vector_push(list, *tally))
            return false;
    }
    return true;
}

static int compare_bytes(const void *left, const void *right)
{
    const struct tally *first = left;
    const struct tally *second = right;
    return first->bytes == second->bytes ? compare_u64(first->class, second->class)
                                         : (first->bytes < second->bytes ? 1 : -1);
}

void tally_list_merge(tally_list *list)
{
    vector_sort_by(list, class);
    size_t kept = 0;
    for (size_t i = 0; i < list->count;) {
        struct tally sum = {.class = list->items[i].class};
        for (; i < list->count && list->items[i].class == sum.class; i++) {
            sum.count += list->items[i].count;
            sum.bytes += list->items[i].bytes;
        }
        if (sum.count > 0)
            list->items[kept++] = sum;
    }
    list->count = kept;
    vector_sort(list, compare_bytes);
}

const char *tally_name(struct python *python, const struct tally *tally)
{
    struct class class;
    const struct type *type = type_at(python, tally->class);
    if (type)
        return type_name(python, type);
    return class_open(python, tally->class, &class) ? class_name(python, &class)
                                                    : "<unreadable class>";
}
