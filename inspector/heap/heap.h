/* The index of every live object in a target, and the means to go through it on every core. */
#pragma once

#include "heap/allocators/survey.h"
#include "heap/flat_array.h"
#include "heap/object_set.h"
#include "heap/profile.h"

enum {
    MAX_WORKERS = 8,
    CACHE_LINE = 64,
    PREFETCH_DISTANCE = 2048, /* the processor's own guess stops at the end of each page */
};

#define NO_MORE_PREFIXES (UINT64_MAX / 2) /* larger than any block */

/* What the loops over all blocks and objects need of the layout, kept where one load gets it. */
struct header_form {
    uint64_t size;
    uint64_t type_offset;
    uint64_t count_offset;
    uint64_t count_mask;  /* 0 in a free-threaded build, whose count has two parts */
    uint64_t prefixes[4]; /* the bytes that may come before it in its block, the fewest first */
};

/* One thread's share of the work. The first is the caller's own, with the caller's `python`. */
struct worker {
    _Alignas(CACHE_LINE) struct heap *heap;
    struct python *python;
    unsigned index;
    struct header_form header;
    struct address_map profiles; /* by type */
    struct address_map census;   /* a struct tally for each class */
};

/* Memory that an object of an unknown C type leads to, and is taken to own. */
struct inferred_block {
    address_t start;
    uint64_t size;
    address_t owner;
    address_t location; /* of the word that points to it, in the owner or in its block */
};

typedef VECTOR(address_t) address_list;

struct heap {
    struct python *python;
    struct survey survey;
    struct object_set *objects;
    tally_list census; /* the largest class first */
    uint64_t bytes;
    VECTOR(struct inferred_block) inferred_blocks; /* sorted */
    struct sketch *sketches;     /* by tile, once referrers_find() has drawn them */
    struct address_map doubtful; /* while objects are sought */
    bool malloc_is_unread;       /* it is not glibc's, or one of its heaps is cut */
    uint64_t unlisted_count;     /* objects that no allocator shows, found by references to them */
    bool may_be_damaged;         /* a reference led to no sound object; an audit can say why */

    struct worker workers[MAX_WORKERS];
    unsigned worker_count;
    pthread_mutex_t lock;
    struct error damage; /* the first that made an answer incomplete; else its code is ERROR_NONE */
};

/* Captures a live target, which then runs on. The heap must not outlive `python`. */
struct heap *heap_create(struct python *python);
void heap_destroy(struct heap *heap);

/* Runs job 0 to `count` - 1, spread over the workers. The first failure ends it. */
typedef bool heap_job(struct worker *worker, size_t index, void *context);
MUST_CHECK bool heap_run(struct heap *heap, const char *stage, size_t count, heap_job *job,
                         void *context);

/* The same, but the caller's thread first does a task that cannot be split. */
typedef bool heap_task(void *context);
MUST_CHECK bool heap_run_beside(struct heap *heap, heap_task *task, const char *stage, size_t count,
                                heap_job *job, void *context);

/* After a failure. If damage in the target caused it, records that and is true. */
MUST_CHECK bool heap_survive(struct heap *heap);

/* The same for one object's contents, which a thread may have been changing: only memory that
 * should be there and is not counts as damage. */
MUST_CHECK bool heap_survive_object(struct heap *heap);

struct profile *profile_load(struct worker *worker, address_t address);

/* NULL, with the error set, if there is no type there. */
static inline struct profile *profile_of_type(struct worker *worker, address_t type)
{
    struct profile *known = address_map_get(&worker->profiles, type);
    return known ? known : profile_load(worker, type);
}

/* An object of the index. */
struct heap_object {
    struct object object;
    struct profile *profile;
    const uint8_t *header;
    object_id id;
};

/* Leaves the id alone. */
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

/* The address of its __dict__; 0 if it has none, or if damage hides it. */
MUST_CHECK bool heap_object_dict(struct worker *worker, const struct heap_object *owner,
                                 address_t *dict);

/* For the calling thread. */
MUST_CHECK bool heap_object_by_id(struct heap *heap, object_id id, struct heap_object *found);

typedef bool heap_visit(struct worker *worker, const struct heap_object *object, void *context);

/* The objects of one tile, in order. */
MUST_CHECK bool heap_visit_tile(struct worker *worker, size_t index, heap_visit *visit,
                                void *context);

/* Every object, on all workers at once. */
MUST_CHECK bool heap_visit_all(struct heap *heap, const char *stage, heap_visit *visit,
                               void *context);

typedef bool pool_visit(struct worker *worker, const struct span *span, const struct pool *pool,
                        void *context);

/* The pools of one span, in order. A damaged one is passed over. */
MUST_CHECK bool heap_visit_pools(struct worker *worker, const struct span *span, pool_visit *visit,
                                 void *context);

/* Whether it lies in a binary's data, and so is never freed. */
bool heap_is_static(const struct heap *heap, address_t address);
