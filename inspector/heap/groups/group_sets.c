#include "heap/groups/group_sets.h"

#include "heap/flat_array.h"

bool group_sets_start(struct group_sets *sets, size_t group_count)
{
    while (sets->links.count <= EMPTY_SET) {
        if (!vector_push(&sets->links, (struct set_link){0}))
            return false;
    }
    return (sets->intersections = flat_array(KEPT_INTERSECTIONS, sizeof *sets->intersections)) &&
           (sets->is_marked = flat_array(group_count, sizeof *sets->is_marked));
}

void group_sets_free(struct group_sets *sets)
{
    vector_free(&sets->links);
    address_map_free(&sets->unions);
    free(sets->intersections);
    free(sets->is_marked);
    arena_free(&sets->arena);
}

bool group_set_has(const struct group_sets *sets, group_set set, uint32_t group)
{
    group_set_for_each (link, sets, set) {
        if (link->group == group)
            return true;
    }
    return false;
}

group_set group_set_add(struct group_sets *sets, group_set set, uint32_t group)
{
    uint64_t key = (uint64_t)set << 32 | group;
    group_set *known = address_map_get(&sets->unions, key);
    if (known)
        return *known;
    struct set_link link = {set, group, sets->links.items[set].size + 1};
    if (link.size <= MAX_SET_SIZE && !group_set_has(sets, set, group)) {
        set = (group_set)sets->links.count;
        if (!vector_push(&sets->links, link))
            return NO_SET;
    }
    known = arena_copy(&sets->arena, &set, sizeof set);
    return known && address_map_put(&sets->unions, key, known) ? set : NO_SET;
}

static group_set intersect(struct group_sets *sets, group_set first, group_set second)
{
    uint32_t common[MAX_SET_SIZE];
    uint32_t count = 0;
    group_set_for_each (link, sets, second)
        sets->is_marked[link->group] = true;
    group_set_for_each (link, sets, first) {
        if (sets->is_marked[link->group])
            common[count++] = link->group;
    }
    group_set_for_each (link, sets, second)
        sets->is_marked[link->group] = false;
    if (count == sets->links.items[first].size)
        return first;
    group_set result = EMPTY_SET;
    while (result && count)
        result = group_set_add(sets, result, common[--count]);
    return result;
}

group_set group_set_intersect(struct group_sets *sets, group_set first, group_set second)
{
    struct kept_intersection *kept =
        &sets->intersections[hash_mix(first, second) % KEPT_INTERSECTIONS];
    if (kept->first != first || kept->second != second)
        *kept = (struct kept_intersection){first, second, intersect(sets, first, second)};
    return kept->result;
}
