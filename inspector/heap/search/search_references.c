/* Finds the objects that no allocator shows, by the references to them. */
#include "heap/graph/references.h"
#include "heap/graph/roots.h"
#include "heap/search/recognize.h"
#include "heap/search/search.h"
#include "heap/size.h"

struct trail {
    struct search *search;
    address_list *pending;
    bool admits; /* else it only lists, so that several workers can do so at once */
};

/* An allocator that could be read has had the last word on its own blocks. */
static bool recognize_stray(struct worker *worker, address_t address, struct heap_object *found)
{
    const struct heap *heap = worker->heap;
    if (address % WORD || object_set_has(heap->objects, address) ||
        (survey_span_at(&heap->survey, address) && !address_map_get(&heap->doubtful, address)))
        return false;
    found->header =
        extents_peek(&heap->survey.extents, address, worker->python->layout->object.shape.size);
    found->profile = found->header ? recognize_header(worker, found->header) : NULL;
    found->object = (struct object){address, found->profile ? found->profile->type : NULL};
    return found->profile != NULL;
}

static bool follow(const struct trail *trail, struct worker *worker, address_t address)
{
    struct heap_object found;
    uint64_t size = 0;
    if (!recognize_stray(worker, address, &found))
        return true;
    if (!size_in_block(worker->python, &found, &size) &&
        !address_map_get(&worker->heap->doubtful, address))
        return heap_survive_object(worker->heap);
    return (!trail->admits || search_admit(trail->search, &found, size)) &&
           vector_push(trail->pending, address);
}

static bool follow_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    if (reference->kind == REFERENCE_INFERRED &&
        address_map_get(&visitor->worker->heap->doubtful, reference->target))
        return true;
    return follow(visitor->context, visitor->worker, reference->target);
}

bool search_references(struct search *search, address_list *holders)
{
    struct worker *worker = search->worker;
    const struct progress *progress = target_progress(worker->python->target);
    struct trail trail = {search, holders, true};
    struct reference_visitor visitor = {follow_reference, worker, &trail, false};
    for (uint64_t done = 1; holders->count; done++) {
        struct heap_object holder;
        if (heap_object_open(worker, holders->items[--holders->count], &holder)
                ? !references_visit(&holder, &visitor)
                : !heap_survive_object(worker->heap))
            return false;
        if (done % TILE_SIZE == 0 && !progress_report(progress, "following references", 0, 0))
            return false;
    }
    return true;
}

static bool list_strays(struct worker *worker, const struct heap_object *holder, void *context)
{
    struct trail trail = {.pending = (address_list *)context + worker->index};
    return references_visit(holder,
                            &(struct reference_visitor){follow_reference, worker, &trail, false});
}

/* Every tracked object is on a ring with the others of its generation. */
static bool follow_collector_ring(const struct trail *trail, address_t object,
                                  struct address_map *passed)
{
    struct worker *worker = trail->search->worker;
    const struct layout *layout = worker->python->layout;
    uint32_t size = layout->gc_head.shape.size;
    for (address_t head = object - size; !address_map_get(passed, head);) {
        const uint8_t *bytes = extents_peek(&worker->heap->survey.extents, head, size);
        if (!bytes)
            break;
        if (!address_map_put(passed, head, passed) || !follow(trail, worker, head + size))
            return false;
        head = load_word(bytes + layout->gc_head.next.offset) & ~(uint64_t)GC_LINK_FLAGS;
    }
    return true;
}

static bool follow_roots(const struct trail *trail)
{
    struct worker *worker = trail->search->worker;
    CLEANUP(vector_free) root_list roots = {0};
    CLEANUP(address_map_free) struct address_map passed = {0};
    if (!roots_list(worker->heap, &roots))
        return false;
    vector_for_each (root, &roots) {
        struct object object;
        if (!follow(trail, worker, root->object))
            return false;
        if (object_open(worker->python, root->object, &object) && object.type->prefix.gc_head &&
            !follow_collector_ring(trail, root->object, &passed))
            return false;
    }
    return true;
}

bool search_everywhere(struct heap *heap, struct search *searches)
{
    address_list strays[MAX_WORKERS] = {0};
    CLEANUP(vector_free) address_list pending = {0};
    struct trail trail = {searches, &pending, true};
    bool going = object_set_number(heap->objects) &&
                 heap_visit_all(heap, "following references", list_strays, strays);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (address, &strays[i])
            going = going && follow(&trail, heap->workers, *address);
        vector_free(&strays[i]);
    }
    return going && follow_roots(&trail) && search_references(searches, &pending);
}
