/* Finds the objects that no allocator shows, by the references to them. */
#include "heap/graph/references.h"
#include "heap/graph/roots.h"
#include "heap/search/evidence.h"
#include "heap/search/search.h"
#include "heap/size.h"

struct follower {
    struct search *search;
    address_list *pending;
    bool adds; /* else objects are only listed, which workers can do in parallel */
};

static bool recognize_unindexed(struct worker *worker, address_t address, struct heap_object *found)
{
    found->header = address % WORD
                        ? NULL
                        : extents_peek(&worker->heap->map.extents, address, worker->header.size);
    found->profile = found->header ? recognize_header(worker, found->header) : NULL;
    found->object = (struct object){address, found->profile ? found->profile->type : NULL};
    return found->profile != NULL;
}

/* Where an allocator could be read, the object must lie within a block that is in use. */
static bool has_room(struct worker *worker, const struct heap_object *found, uint64_t size)
{
    const struct allocator_map *map = &worker->heap->map;
    address_t address = found->object.address;
    struct block block;
    if (!allocator_span_at(map, address))
        return true;
    return allocator_block_at(worker->python, map, address, &block) &&
           size - found->profile->prefix <= block.start + block.pool.block_size - address &&
           !block_is_freed_at(worker->python, map, &block, address);
}

/* Any word may point at a number followed by a type, as among the variables of an extension. */
static bool is_evident(struct worker *worker, const struct heap_object *found)
{
    const struct heap *heap = worker->heap;
    struct object object = found->object;
    return evidence_is_tracked(worker, object) ||
           (heap->malloc_is_unread && !allocator_span_at(&heap->map, object.address) &&
            !heap_is_static(heap, object.address) && evidence_has_sound_head(worker, object));
}

/* A dead object on a free list keeps its type, and its count is 0 or a link to the next. */
static bool may_be_overwritten(struct worker *worker, const uint8_t *header)
{
    if (!header)
        return false;
    uint64_t count = load_word(header + worker->header.count_offset);
    bool is_dead = worker->header.count_mask
                       ? !count || extents_peek(&worker->heap->map.extents, count, WORD)
                       : !refcount_of(worker->python, (struct view){.bytes = header}).count;
    return !is_dead || !recognize_type(worker, load_word(header + worker->header.type_offset));
}

/* Follows a reference to an address that the index lacks. */
static bool follow_unindexed(const struct follower *follower, struct worker *worker,
                             address_t address, bool is_exact)
{
    struct heap *heap = worker->heap;
    struct heap_object found;
    uint64_t size = 0;
    if (!recognize_unindexed(worker, address, &found)) {
        follower->search->saw_damage |= is_exact && may_be_overwritten(worker, found.header);
        return true;
    }
    if (!is_exact && !is_evident(worker, &found))
        return true;
    bool has_size = size_in_block(worker->python, &found, &size);
    if (!has_size && !heap_recover_object(heap))
        return false;
    bool is_sound = has_size && has_room(worker, &found, size);
    bool is_doubtful = address_map_get(&heap->doubtful, address);
    follower->search->saw_damage |= !is_sound;
    if (!is_sound && !is_doubtful)
        return true;
    if (follower->adds && !is_doubtful && !heap_is_static(heap, address))
        heap->unlisted_count++;
    return (!follower->adds || search_add(follower->search, &found, size)) &&
           vector_push(follower->pending, address);
}

static inline bool follow(const struct follower *follower, struct worker *worker, address_t address,
                          bool is_exact)
{
    return !address || object_set_has(worker->heap->objects, address) ||
           follow_unindexed(follower, worker, address, is_exact);
}

static bool follow_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    return follow(visitor->context, visitor->worker, reference->target,
                  reference->kind != REFERENCE_INFERRED);
}

/* The collector's lists also lead to the objects that only C code holds. */
static bool follow_holder(struct follower *follower, struct worker *worker,
                          const struct heap_object *holder)
{
    address_t neighbours[2];
    evidence_list_neighbours(worker, holder->object, neighbours);
    return follow(follower, worker, neighbours[0], false) &&
           follow(follower, worker, neighbours[1], false) &&
           references_visit(holder,
                            &(struct reference_visitor){follow_reference, worker, follower, false});
}

bool search_references(struct search *search, address_list *holders)
{
    struct worker *worker = search->worker;
    const struct progress *progress = target_progress(worker->python->target);
    struct follower follower = {search, holders, true};
    for (uint64_t done = 1; holders->count; done++) {
        struct heap_object holder;
        if (heap_object_open(worker, holders->items[--holders->count], &holder)
                ? !follow_holder(&follower, worker, &holder)
                : !heap_recover_object(worker->heap))
            return false;
        if (done % TILE_SIZE == 0 && !progress_report(progress, "following references", 0, 0))
            return false;
    }
    return true;
}

static bool list_unindexed(struct worker *worker, const struct heap_object *holder, void *context)
{
    struct search *search = (struct search *)context + worker->index;
    return !profile_has_references(holder->profile) ||
           follow_holder(&(struct follower){search, &search->unindexed, false}, worker, holder);
}

static bool follow_roots(const struct follower *follower)
{
    struct worker *worker = follower->search->worker;
    CLEANUP(vector_free) root_list roots = {0};
    if (!roots_list(worker->heap, &roots))
        return false;
    vector_for_each (root, &roots) {
        if (!follow(follower, worker, root->object, true))
            return false;
    }
    return true;
}

bool search_everywhere(struct heap *heap, struct search *searches)
{
    CLEANUP(vector_free) address_list pending = {0};
    struct follower follower = {searches, &pending, true};
    if (!heap_visit_all(heap, "following references", list_unindexed, searches))
        return false;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (address, &searches[i].unindexed) {
            if (!follow(&follower, heap->workers, *address, true))
                return false;
        }
    }
    return follow_roots(&follower) && search_references(searches, &pending);
}
