/* The checks that an audit runs, and the state that they share. */
#pragma once

#include "heap/audit/findings.h"
#include "heap/audit/thread_pointers.h"
#include "object/children.h"

struct verify_context {
    struct heap *heap;
    struct audit *audit;
    struct thread_pointers thread_pointers;

    /* sweep_objects() fills these. */
    int32_t *balance;          /* by id: the count, less the references that own it */
    address_list unindexed;    /* what is referred to, but is not in the index; each once */
    struct address_map faulty; /* objects and types whose own words cannot be believed */
};

/* Adds a finding with this message. Any worker may call it. */
MUST_CHECK bool verify_add_finding(struct verify_context *verify, struct finding finding,
                                   const char *format, ...) PRINTF_LIKE(3, 4);

/* Checks every object and counts its references. A healthy heap needs no other pass. */
MUST_CHECK bool sweep_objects(struct verify_context *verify);

/* Tools/scripts/deepfreeze.py compiles in tuples whose items' counts do not include them. */
static inline bool is_frozen_tuple(struct object object, struct refcount refcount)
{
    return refcount.count >= LOWEST_STATIC_REFCOUNT && object.type->kind_id == KIND_TUPLE;
}

/* The pools that a worker last looked up, because the next block is likely to lie in one. */
struct recent_pools {
    struct pool pools[64];
};

/* Appends a description of any fault in the object's sizes. */
MUST_CHECK bool sizes_examine(struct worker *worker, const struct heap_object *found,
                              struct recent_pools *recent, struct text *fault);

MUST_CHECK bool collector_check(struct verify_context *verify, struct worker *worker,
                                const struct heap_object *found);
bool collector_tracks(struct worker *worker, const struct heap_object *found);

/* Checks the layout that a type object declares. */
MUST_CHECK bool types_check(struct verify_context *verify, struct worker *worker,
                            address_t address);

/* Checks the allocators' free lists and headers. */
MUST_CHECK bool pools_check(struct verify_context *verify);

/* The state of memory that a reference points to and that the index lacks. */
struct dead_object {
    enum {
        OBJECT_ALIVE, /* an object after all, or memory that was not saved */
        OBJECT_DYING, /* has a count of 0 and a block: being freed, or kept for reuse */
        OBJECT_DEAD,
    } state;
    struct finding finding; /* without a message */
    struct text message;
};

/* `dead` starts zeroed, and its message is the caller's to free. */
MUST_CHECK bool dead_object_examine(struct worker *worker, address_t address,
                                    struct dead_object *dead);

/* Turns unindexed targets and negative balances into findings, each with its referrers. */
MUST_CHECK bool refcount_check_run(struct verify_context *verify);

/* Gives each finding that may have been overwritten the block before it. */
MUST_CHECK bool neighbours_find(struct verify_context *verify);
