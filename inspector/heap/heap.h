/* The index of every live object in a target, and parallel walks over it. */
#pragma once

#include "heap/allocators/blocks.h"
#include "heap/flat_array.h"
#include "heap/object_set.h"
#include "heap/profile.h"

enum {
    MAX_WORKERS = 8,
    CACHE_LINE = 64,
    PREFETCH_DISTANCE = 2048, /* the hardware prefetcher stops at each page's end */
};

#define NO_MORE_PREFIXES (UINT64_MAX / 2) /* larger than any block */

/* The layout of an object's header, copied so that the hot loops get each value with one load. */
struct header_form {
    uint64_t size;
    uint64_t type_offset;
    uint64_t count_offset;
    uint64_t count_mask;  /* 0 in a free-threaded build, whose count has two parts */
    uint64_t prefixes[4]; /* the possible sizes of a prefix, in ascending order */
};

/* The state of a thread. The first worker is the calling thread, with the caller's `python`. */
struct worker {
    _Alignas(CACHE_LINE) struct heap *heap;
    struct python *python;
    unsigned index;
    struct header_form header;
    struct profiles profiles;
};

struct heap {
    struct python *python;
    struct allocator_map map;
    struct object_set *objects;
    tally_list census; /* the largest class first */
    uint64_t bytes;

    /* What the census notes for the search for native memory. These sets have no ids. */
    struct object_set *plain_blocks;   /* blocks in use that start with no certain object */
    struct object_set *owned_blocks;   /* the blocks that the objects' kinds name */
    struct object_set *opaque_objects; /* objects with unknown words */

    struct tile_filter *tile_filters; /* by tile, once referrers_find() has filled them */
    struct address_map doubtful;      /* unproved headers, during the search */
    bool malloc_is_unread;            /* malloc is not glibc's, or one of its heaps is damaged */
    uint64_t unlisted_count;          /* objects that only references lead to */
    bool may_be_damaged;              /* a reference led to no sound object; an audit can say why */

    struct worker workers[MAX_WORKERS];
    unsigned worker_count;
    pthread_mutex_t lock;
    struct error damage; /* the first that made an answer incomplete, if any */
};

/* Runs job 0 to `count` - 1, spread over the workers. The first failure ends it. */
typedef bool heap_job(struct worker *worker, size_t index, void *context);
MUST_CHECK bool heap_run(struct heap *heap, const char *stage, size_t count, heap_job *job,
                         void *context);

/* Runs the jobs like heap_run(), while the calling thread first does an indivisible task. */
typedef bool heap_task(void *context);
MUST_CHECK bool heap_run_beside(struct heap *heap, heap_task *task, const char *stage, size_t count,
                                heap_job *job, void *context);

/* If damage in the target caused the last failure, records that damage and returns true. */
MUST_CHECK bool heap_recover(struct heap *heap);

/* Returns whether damage caused a failure to read one object. A thread may have been changing the
 * object, so the damage is recorded only if memory is missing from the copy. */
MUST_CHECK bool heap_recover_object(struct heap *heap);

/* Returns a type's profile; NULL, with the error set, if no type is at the address. */
static inline struct profile *profile_of_type(struct worker *worker, address_t type)
{
    struct profile *known = address_map_get(&worker->profiles.by_type, type);
    return known ? known : profile_load(worker->python, &worker->profiles, type);
}

/* Appends to a vector that several workers share. */
#define heap_push(heap, vector, ...) \
    (pthread_mutex_lock(&(heap)->lock), heap_unlock(heap, vector_push(vector, __VA_ARGS__)))

static inline bool heap_unlock(struct heap *heap, bool result)
{
    pthread_mutex_unlock(&heap->lock);
    return result;
}

/* An object of the index. */
struct heap_object {
    struct object object;
    struct profile *profile;
    const uint8_t *header;
    object_id id;
};

/* Opens the object at the address. Does not set its id. */
MUST_CHECK static inline bool heap_object_open(struct worker *worker, address_t address,
                                               struct heap_object *found)
{
    found->header = read_bytes(worker->python, address, worker->header.size);
    if (!found->header)
        return false;
    found->profile = profile_of_type(worker, load_word(found->header + worker->header.type_offset));
    found->object = (struct object){address, found->profile ? found->profile->type : NULL};
    return found->profile != NULL;
}

static inline struct refcount heap_refcount(struct python *python, const struct heap_object *found)
{
    return refcount_of(python, (struct view){.bytes = found->header});
}

/* Reads the address of the owner's __dict__; 0 if it has none, or if damage hides it. */
MUST_CHECK bool heap_object_dict(struct worker *worker, const struct heap_object *owner,
                                 address_t *dict);

/* Opens an object by its id, on the calling thread. */
MUST_CHECK bool heap_object_by_id(struct heap *heap, object_id id, struct heap_object *found);

typedef bool heap_visit(struct worker *worker, const struct heap_object *object, void *context);

/* Visits the objects of one tile, in order. */
MUST_CHECK bool heap_visit_tile(struct worker *worker, size_t index, heap_visit *visit,
                                void *context);

/* Visits every object, on all workers at once. */
MUST_CHECK bool heap_visit_all(struct heap *heap, const char *stage, heap_visit *visit,
                               void *context);

typedef bool pool_visit(struct worker *worker, const struct span *span, const struct pool *pool,
                        void *context);

/* Visits the pools of one span in order, and skips damaged ones. */
MUST_CHECK bool heap_visit_pools(struct worker *worker, const struct span *span, pool_visit *visit,
                                 void *context);

/* Whether the address lies in a binary's data, where nothing is ever freed. */
bool heap_is_static(const struct heap *heap, address_t address);
