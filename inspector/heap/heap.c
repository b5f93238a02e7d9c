#include "heap/search/recognize.h"
#include "heap/search/search.h"
#include "heap/size.h"
#include "object/children.h"
#include "object/create.h"
#include "object/instance.h"

#include <sched.h>

enum {
    SMALL_HEAP = 250000 /* objects, whose references are all followed in a few milliseconds */
};

static struct header_form describe_header(const struct python *python)
{
    const struct layout *layout = python->layout;
    bool is_split = python->features.free_threaded;
    uint64_t gc_head = is_split ? 0 : layout->gc_head.shape.size;
    struct header_form form = {
        .size = layout->object.shape.size,
        .type_offset = layout->object.type.offset,
        .count_offset = layout->object.refcount.offset,
    };
    size_t count = 1;
    if (!is_split)
        form.count_mask = layout->object.flags.present ? REFCOUNT_BITS : UINT64_MAX;
    if (gc_head)
        form.prefixes[count++] = gc_head;
    if (python->features.values != VALUES_NONE)
        form.prefixes[count++] = gc_head + PREHEADER_SIZE;
    form.prefixes[count] = NO_MORE_PREFIXES;
    return form;
}

static bool hire_workers(struct heap *heap)
{
    cpu_set_t processors;
    unsigned wanted = sched_getaffinity(0, sizeof processors, &processors) == 0
                          ? (unsigned)min_u64((uint64_t)CPU_COUNT(&processors), MAX_WORKERS)
                          : 1;
    for (unsigned i = 0; i < wanted; i++) {
        struct python *python =
            i ? python_create(heap->python->target, heap->python->layout) : heap->python;
        if (!python)
            return false;
        heap->workers[heap->worker_count++] = (struct worker){
            .heap = heap, .python = python, .index = i, .header = describe_header(python)};
    }
    return true;
}

/* The static objects that are not certain by themselves are those that a namespace points to. */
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

static bool weigh_inferred_blocks(struct heap *heap, struct search *searches)
{
    for (unsigned i = 1; i < heap->worker_count; i++) {
        if (!claims_merge(&searches->claims, &searches[i].claims))
            return false;
    }
    if (!claims_settle(&searches->claims, heap))
        return false;
    vector_for_each (block, &heap->inferred_blocks) {
        struct heap_object owner;
        if (!heap_object_open(heap->workers, block->owner, &owner))
            return false;
        owner.profile->tally->bytes += (int64_t)block->size;
    }
    return true;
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

/* To follow every reference doubles the cost, so in a large heap it takes a reason. */
static bool complete_index(struct heap *heap, struct search *searches)
{
    if (!object_set_number(heap->objects))
        return false;
    bool is_needed = heap->objects->count <= SMALL_HEAP || heap->malloc_is_unread ||
                     heap->unlisted_count || has_doubts(heap, searches);
    return (is_needed || search_unexplained(heap, searches, &is_needed)) &&
           (!is_needed || (search_everywhere(heap, searches) && object_set_number(heap->objects)));
}

static bool run_searches(struct heap *heap, struct search *searches)
{
    if (!search_blocks(heap, searches))
        return false;
    heap->malloc_is_unread = !has_found_a_type(heap, searches) || heap->survey.broken_chunk;
    if (!search_statics(searches))
        return false;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        if (!search_expel_impostors(&searches[i]))
            return false;
        vector_for_each (address, &searches[i].doubtful) {
            if (!address_map_put(&heap->doubtful, *address, heap))
                return false;
        }
    }
    return search_namespaces(heap, searches) && complete_index(heap, searches) &&
           weigh_inferred_blocks(heap, searches);
}

static bool find_objects(struct heap *heap)
{
    struct search searches[MAX_WORKERS] = {0};
    for (unsigned i = 0; i < heap->worker_count; i++)
        searches[i].worker = &heap->workers[i];
    bool found = run_searches(heap, searches);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        claims_free(&searches[i].claims);
        vector_free(&searches[i].impostors);
        vector_free(&searches[i].doubtful);
        vector_free(&searches[i].strays);
        vector_free(&searches[i].large_blocks);
        heap->may_be_damaged |= searches[i].saw_damage;
        vector_free(&searches[i].classes_and_modules);
    }
    address_map_free(&heap->doubtful);
    return found;
}

static bool take_census(struct heap *heap)
{
    for (unsigned i = 0; i < heap->worker_count; i++) {
        if (!tally_list_add(&heap->census, &heap->workers[i].census))
            return false;
    }
    tally_list_merge(&heap->census);
    vector_for_each (tally, &heap->census)
        heap->bytes += (uint64_t)tally->bytes;

    const struct target_description *target = target_describe(heap->python->target);
    uint64_t word = 0;
    /* malloc's chunks cannot be followed past a header that was not saved. */
    if (!target->truncated)
        return !heap->survey.broken_chunk ||
               read_word(heap->python, heap->survey.broken_chunk + WORD, &word) ||
               heap_survive(heap);
    error_set(ERROR_MISSING, 0,
              "%s is truncated, so objects may be missing; get a complete core, with a higher "
              "`ulimit -c` if that cut it",
              target->name);
    return heap_survive(heap);
}

struct heap *heap_create(struct python *python)
{
    struct heap *heap = aligned_alloc(_Alignof(struct heap), sizeof *heap);
    if (!heap) {
        (void)fail_no_memory();
        return NULL;
    }
    *heap = (struct heap){.python = python, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (target_capture(python->target) && (heap->objects = object_set_create()) &&
        hire_workers(heap) && survey_make(python, &heap->survey) && find_objects(heap) &&
        take_census(heap))
        return heap;
    heap_destroy(heap);
    return NULL;
}

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        address_map_free(&heap->workers[i].profiles);
        address_map_free(&heap->workers[i].census);
        if (i)
            python_destroy(heap->workers[i].python);
    }
    free(heap->sketches);
    vector_free(&heap->census);
    vector_free(&heap->inferred_blocks);
    object_set_destroy(heap->objects);
    survey_free(&heap->survey);
    free(heap);
}
