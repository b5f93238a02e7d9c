/* Finds the objects that no allocator shows, by the references to them. */
#include "heap/graph/references.h"
#include "heap/graph/roots.h"
#include "heap/search/evidence.h"
#include "heap/search/search.h"
#include "heap/size.h"

struct trail {
    struct search *search;
    address_list *pending;
    bool admits; /* else it only lists, so that several workers can do so at once */
};

static bool recognize_stray(struct worker *worker, address_t address, struct heap_object *found)
{
    found->header = address % WORD
                        ? NULL
                        : extents_peek(&worker->heap->survey.extents, address, worker->header.size);
    found->profile = found->header ? recognize_header(worker, found->header) : NULL;
    found->object = (struct object){address, found->profile ? found->profile->type : NULL};
    return found->profile != NULL;
}

/* Where an allocator could be read, the object must lie within a block that is in use. */
static bool has_room(struct worker *worker, const struct heap_object *found, uint64_t size)
{
    const struct survey *survey = &worker->heap->survey;
    address_t address = found->object.address;
    struct block block;
    if (!survey_span_at(survey, address))
        return true;
    return survey_block_at(worker->python, survey, address, &block) &&
           size - found->profile->prefix <= block.start + block.pool.block_size - address &&
           !block_is_free(worker->python, &block) &&
           !(block.span->allocator == ALLOCATOR_MALLOC && address == block.start &&
             glibc_starts_with_link(survey, address));
}

/* Any word may point at a number that a type follows, as the variables of an extension do. */
static bool is_evident(struct worker *worker, const struct heap_object *found)
{
    const struct heap *heap = worker->heap;
    struct object object = found->object;
    return evidence_is_tracked(worker, object) ||
           (heap->malloc_is_unread && !survey_span_at(&heap->survey, object.address) &&
            !heap_is_static(heap, object.address) && evidence_has_sound_head(worker, object));
}

static bool admit(struct search *search, const struct heap_object *found, uint64_t size,
                  bool was_doubtful)
{
    struct heap *heap = search->worker->heap;
    heap->unlisted_count += !was_doubtful && !heap_is_static(heap, found->object.address);
    return search_admit(search, found, size);
}

/* A dead object that waits for reuse has its type, and for a count 0 or a link to the next. */
static bool may_be_overwritten(struct worker *worker, const uint8_t *header)
{
    if (!header)
        return false;
    uint64_t count = load_word(header + worker->header.count_offset);
    bool is_dead = worker->header.count_mask
                       ? !count || extents_peek(&worker->heap->survey.extents, count, WORD)
                       : !refcount_of(worker->python, (struct view){.bytes = header}).count;
    return !is_dead || !recognize_type(worker, load_word(header + worker->header.type_offset));
}

/* For an address that the index lacks. */
static bool follow_stray(const struct trail *trail, struct worker *worker, address_t address,
                         bool is_exact)
{
    struct heap *heap = worker->heap;
    struct heap_object found;
    uint64_t size = 0;
    if (!recognize_stray(worker, address, &found)) {
        trail->search->saw_damage |= is_exact && may_be_overwritten(worker, found.header);
        return true;
    }
    if (!is_exact && !is_evident(worker, &found))
        return true;
    bool has_size = size_in_block(worker->python, &found, &size);
    if (!has_size && !heap_survive_object(heap))
        return false;
    bool is_sound = has_size && has_room(worker, &found, size);
    bool is_doubtful = address_map_get(&heap->doubtful, address);
    trail->search->saw_damage |= !is_sound;
    return !(is_sound || is_doubtful) ||
           ((!trail->admits || admit(trail->search, &found, size, is_doubtful)) &&
            vector_push(trail->pending, address));
}

static inline bool follow(const struct trail *trail, struct worker *worker, address_t address,
                          bool is_exact)
{
    return !address || object_set_has(worker->heap->objects, address) ||
           follow_stray(trail, worker, address, is_exact);
}

static bool follow_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    return follow(visitor->context, visitor->worker, reference->target,
                  reference->kind != REFERENCE_INFERRED);
}

/* The collector's lists also lead to the objects that only C code holds. */
static bool follow_holder(struct trail *trail, struct worker *worker,
                          const struct heap_object *holder)
{
    address_t neighbours[2];
    evidence_list_neighbours(worker, holder->object, neighbours);
    return follow(trail, worker, neighbours[0], false) &&
           follow(trail, worker, neighbours[1], false) &&
           references_visit(holder,
                            &(struct reference_visitor){follow_reference, worker, trail, false});
}

bool search_references(struct search *search, address_list *holders)
{
    struct worker *worker = search->worker;
    const struct progress *progress = target_progress(worker->python->target);
    struct trail trail = {search, holders, true};
    for (uint64_t done = 1; holders->count; done++) {
        struct heap_object holder;
        if (heap_object_open(worker, holders->items[--holders->count], &holder)
                ? !follow_holder(&trail, worker, &holder)
                : !heap_survive_object(worker->heap))
            return false;
        if (done % TILE_SIZE == 0 && !progress_report(progress, "following references", 0, 0))
            return false;
    }
    return true;
}

static bool list_strays(struct worker *worker, const struct heap_object *holder, void *context)
{
    struct search *search = (struct search *)context + worker->index;
    return !profile_has_references(holder->profile) ||
           follow_holder(&(struct trail){search, &search->strays, false}, worker, holder);
}

static bool follow_roots(const struct trail *trail)
{
    struct worker *worker = trail->search->worker;
    CLEANUP(vector_free) root_list roots = {0};
    if (!roots_list(worker->heap, &roots))
        return false;
    vector_for_each (root, &roots) {
        if (!follow(trail, worker, root->object, true))
            return false;
    }
    return true;
}

bool search_everywhere(struct heap *heap, struct search *searches)
{
    CLEANUP(vector_free) address_list pending = {0};
    struct trail trail = {searches, &pending, true};
    if (!heap_visit_all(heap, "following references", list_strays, searches))
        return false;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (address, &searches[i].strays) {
            if (!follow(&trail, heap->workers, *address, true))
                return false;
        }
    }
    return follow_roots(&trail) && search_references(searches, &pending);
}
