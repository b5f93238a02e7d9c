/* Runs the searches for objects in turn, and merges the results of the workers. */
#include "heap/search/search.h"
#include "object/instance.h"

enum {
    SMALL_HEAP = 250000 /* objects, whose references are all followed in a few milliseconds */
};

/* Finds the static objects that only a reference from a class or a module can prove. */
static bool search_namespaces(struct heap *heap, struct search *searches)
{
    CLEANUP(vector_free) address_list holders = {0};
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (address, &searches[i].classes_and_modules) {
            struct object object;
            struct dict_place place;
            if (!object_open(heap->python, *address, &object) ||
                !instance_dict_place(heap->python, object, &place))
                continue;
            if (!vector_push(&holders, *address) ||
                (place.dict && !vector_push(&holders, place.dict)))
                return false;
        }
    }
    return search_references(searches, &holders);
}

static bool has_doubts(const struct heap *heap, const struct search *searches)
{
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (address, &searches[i].doubtful) {
            if (!object_set_has(heap->objects, *address))
                return true;
        }
    }
    return false;
}

/* A type is too large for obmalloc, so one among the blocks shows that malloc could be read. */
static bool has_found_a_type(struct heap *heap, const struct search *searches)
{
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (address, &searches[i].classes_and_modules) {
            struct object object;
            if (object_open(heap->python, *address, &object) && object.type->kind_id == KIND_TYPE)
                return true;
        }
    }
    return false;
}

/* Following every reference doubles the cost, so it is skipped if a large index seems complete. */
static bool complete_index(struct heap *heap, struct search *searches)
{
    if (!object_set_number(heap->objects))
        return false;
    bool is_needed = heap->objects->count <= SMALL_HEAP || heap->malloc_is_unread ||
                     heap->unlisted_count || has_doubts(heap, searches);
    return (is_needed || search_unexplained(heap, searches, &is_needed)) &&
           (!is_needed || (search_everywhere(heap, searches) && object_set_number(heap->objects)));
}

/* After this only the first worker adds objects, and it has the heap's own set of their blocks. */
static bool search_in_parallel(struct heap *heap, struct search *searches)
{
    bool ok = true;
    searches->owned_blocks = heap->owned_blocks;
    for (unsigned i = 1; ok && i < heap->worker_count; i++)
        ok = (searches[i].owned_blocks = object_set_create());
    ok = ok && search_blocks(heap, searches);
    for (unsigned i = 1; i < heap->worker_count; i++) {
        ok = ok && object_set_merge(heap->owned_blocks, searches[i].owned_blocks);
        object_set_destroy(searches[i].owned_blocks);
        searches[i].owned_blocks = NULL;
    }
    return ok;
}

static bool run_searches(struct heap *heap, struct search *searches)
{
    if (!search_in_parallel(heap, searches))
        return false;
    heap->malloc_is_unread = !has_found_a_type(heap, searches) || heap->map.broken_chunk;
    if (!search_statics(searches))
        return false;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        if (!search_remove_lookalikes(&searches[i]))
            return false;
        vector_for_each (address, &searches[i].doubtful) {
            if (!address_map_put(&heap->doubtful, *address, heap))
                return false;
        }
    }
    return search_namespaces(heap, searches) && complete_index(heap, searches);
}

bool search_find_objects(struct heap *heap)
{
    struct search searches[MAX_WORKERS] = {0};
    for (unsigned i = 0; i < heap->worker_count; i++)
        searches[i].worker = &heap->workers[i];
    bool found = run_searches(heap, searches);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_free(&searches[i].lookalikes);
        vector_free(&searches[i].doubtful);
        vector_free(&searches[i].unindexed);
        vector_free(&searches[i].large_blocks);
        heap->may_be_damaged |= searches[i].saw_damage;
        vector_free(&searches[i].classes_and_modules);
    }
    address_map_free(&heap->doubtful);
    return found;
}
