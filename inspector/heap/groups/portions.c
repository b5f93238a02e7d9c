#include "heap/groups/portions.h"

#include "heap/size.h"

struct portion_maps {
    const struct graph *graph;
    const struct group_dominators *dominators;
    const bool *wanted;
    struct {
        _Alignas(CACHE_LINE) struct address_map by_hash;
        struct arena arena;
    } workers[MAX_WORKERS];
};

static void portion_maps_free(struct portion_maps *maps)
{
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        address_map_free(&maps->workers[i].by_hash);
        arena_free(&maps->workers[i].arena);
    }
}

static inline bool add_node(struct portion_maps *maps, unsigned worker, object_id id,
                            address_t class, uint64_t bytes)
{
    struct address_map *map = &maps->workers[worker].by_hash;
    struct portion model = {maps->dominators->by_id[id], maps->dominators->membership->by_id[id],
                            .tally.class = class, .is_native = graph_is_block(maps->graph, id)};
    uint64_t hash = hash_mix(class, (uint64_t)model.set << 32 | model.group);
    struct portion *portion = address_map_get(map, hash);
    if (!portion && !((portion = arena_copy(&maps->workers[worker].arena, &model, sizeof model)) &&
                      address_map_put(map, hash, portion)))
        return false;
    portion->tally.count++;
    portion->tally.bytes += (int64_t)bytes;
    return true;
}

static bool add_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct portion_maps *maps = context;
    uint64_t bytes = 0;
    return (maps->wanted && !maps->wanted[found->id]) ||
           (size_touched(worker, maps->graph->native->residency, NULL, found, &bytes) &&
            add_node(maps, worker->index, found->id, class_address_of(worker->python, found),
                     bytes));
}

bool portions_list(const struct group_dominators *dominators, const bool *wanted,
                   portion_list *portions)
{
    const struct graph *graph = dominators->membership->graph;
    CLEANUP(portion_maps_free)
    struct portion_maps maps = {.graph = graph, .dominators = dominators, .wanted = wanted};
    if (!heap_visit_all(graph->heap, "adding up groups", add_object, &maps))
        return false;
    vector_for_each (block, &graph->native->blocks) {
        object_id id = native_id(graph->native, block);
        if ((!wanted || wanted[id]) &&
            !add_node(&maps, 0, id, native_name_index(block), block->bytes))
            return false;
    }
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        const struct address_map *map = &maps.workers[worker].by_hash;
        for (size_t i = 0; i < map->capacity; i++) {
            const struct portion *portion = map->entries[i].value;
            if (portion && !vector_push(portions, *portion))
                return false;
        }
    }
    return true;
}

size_t portion_groups(const struct group_dominators *dominators, const struct portion *portion,
                      uint32_t groups[MAX_SET_SIZE + 1])
{
    size_t count = 0;
    if (portion->group != NO_GROUP)
        groups[count++] = portion->group;
    group_set_for_each (link, &dominators->sets, portion->set) {
        if (link->group != portion->group && link->group != INFERRED_GROUP)
            groups[count++] = link->group;
    }
    return count;
}

bool portion_add_to(const struct group_dominators *dominators, const struct portion *portion,
                    struct group_total *total)
{
    uint64_t bytes = (uint64_t)portion->tally.bytes;
    total->bytes += bytes;
    if (group_set_has(&dominators->sets, portion->set, INFERRED_GROUP))
        total->inferred_bytes += bytes;
    if (portion->is_native) {
        total->native_bytes += bytes;
        return vector_push(&total->native, portion->tally);
    }
    total->objects += (uint64_t)portion->tally.count;
    return vector_push(&total->types, portion->tally);
}
