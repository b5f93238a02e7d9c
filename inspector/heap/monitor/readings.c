#include "heap/monitor/readings.h"

#include "heap/holders/route.h"
#include "heap/memory_regions.h"
#include "heap/native/tally.h"

static bool read_types(struct heap *heap, struct readings *readings)
{
    vector_for_each (tally, &heap->census) {
        if (!vector_push(&readings->all,
                         (struct reading){READING_TYPE, tally_name(heap->python, tally),
                                          tally->bytes, .count = tally->count}))
            return false;
    }
    return true;
}

/* Swapped pages count too, or a leak would seem to stop when the machine starts to swap. */
static bool read_regions(struct heap_cache *cache, struct readings *readings)
{
    CLEANUP(memory_regions_free) struct memory_regions regions = {0};
    if (!memory_regions_find(cache, &regions))
        return false;
    vector_for_each (region, &regions.all) {
        struct reading reading = {READING_REGION, region->name,
                                  .bytes = (int64_t)footprint_touched(region->footprint)};
        if (!arena_keep(&readings->arena, &reading.name) || !vector_push(&readings->all, reading))
            return false;
    }
    return true;
}

static bool read_native(const struct native *native, struct readings *readings)
{
    CLEANUP(vector_free) tally_list tallies = {0};
    if (!native_tally_all(native, NATIVE_BY_NAME, &tallies))
        return false;
    vector_for_each (tally, &tallies) {
        if (!vector_push(&readings->all,
                         (struct reading){READING_NATIVE, native_tally_name(native, tally)->text,
                                          tally->bytes, .count = tally->count}))
            return false;
    }
    return true;
}

/* Returns 0 where no object is. */
static address_t type_of_node(const struct graph *graph, object_id id)
{
    struct heap_object found;
    return id && graph_open_node(graph, id, &found) && found.object.type
               ? found.object.type->address
               : 0;
}

static bool read_holder(const struct shortest_paths *shortest, const struct holder *holder,
                        struct readings *readings)
{
    CLEANUP(route_free) struct route route = {0};
    SCOPED_TEXT(name);
    if (holder->id && !route_make(shortest, holder->id, &route))
        return false;
    route_append_expression(&route, &name);
    struct reading reading = {
        .kind = holder->is_shared ? READING_SHARED : READING_HOLDER,
        .name = holder->id ? text_keep(&name, &readings->arena) : "the whole process",
        .bytes = (int64_t)holder->bytes,
        .is_inferred = route.is_inferred,
    };
    if (!holder->is_shared) {
        reading.object = graph_address(shortest->graph, holder->id);
        reading.type = type_of_node(shortest->graph, holder->id);
    }
    return reading.name && vector_push(&readings->all, reading);
}

static bool read_holders(struct heap_cache *cache, uint64_t *smallest, struct readings *readings)
{
    CLEANUP(holder_list_free) holder_list holders = {0};
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    const struct retention *retention = readings->retention = cached_retention(cache);
    if (!retention || !read_native(retention->graph->native, readings) ||
        !holders_choose_again(retention, smallest, &holders) ||
        !holders_find_paths(retention, &holders, &shortest))
        return false;
    vector_for_each (holder, &holders) {
        if (!read_holder(&shortest, holder, readings))
            return false;
    }
    return true;
}

bool readings_take(struct heap_cache *cache, uint64_t *smallest_holder, struct readings *readings)
{
    struct heap *heap = cached_heap(cache);
    return heap && read_types(heap, readings) && read_regions(cache, readings) &&
           (!smallest_holder || read_holders(cache, smallest_holder, readings));
}

void readings_free(struct readings *readings)
{
    vector_free(&readings->all);
    arena_free(&readings->arena);
    *readings = (struct readings){0};
}

int64_t readings_measure_holder(const struct readings *readings, const struct reading *earlier)
{
    const struct retention *retention = readings->retention;
    object_id id =
        retention && earlier->object ? graph_node_at(retention->graph, earlier->object) : NO_OBJECT;
    return id && type_of_node(retention->graph, id) == earlier->type
               ? (int64_t)retention_of(retention, id)
               : 0;
}
