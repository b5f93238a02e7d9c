/* For audit.c: each check, and what they share. */
#pragma once

#include "heap/audit/audit.h"
#include "heap/audit/thread_pointers.h"
#include "object/children.h"

struct verify_context {
    struct heap *heap;
    struct audit *audit;
    struct thread_pointers thread_pointers;

    /* From the sweep. */
    int32_t *balance;          /* by id: its count, less the references that should be in it */
    address_list strays;       /* what is referred to, but is not in the index; each once */
    struct address_map faulty; /* objects and types whose own words cannot be believed */
};

/* Adds a finding with this message. Any worker may call it. */
MUST_CHECK bool verify_add_finding(struct verify_context *verify, struct finding finding,
                                   const char *format, ...) PRINTF_LIKE(3, 4);

/* The one pass over every object and reference that a sound heap needs. */
MUST_CHECK bool sweep_objects(struct verify_context *verify);

/* Tools/scripts/deepfreeze.py compiles tuples in, whose items nothing has counted. */
static inline bool is_frozen_tuple(struct object object, struct refcount refcount)
{
    return refcount.count >= LOWEST_STATIC_REFCOUNT && object.type->kind_id == KIND_TUPLE;
}

/* The blocks that a worker last looked up, because the next is likely to lie in the same pool. */
struct recent_pools {
    struct pool pools[64];
};

/* Appends what is wrong with the object's sizes, if anything is. */
MUST_CHECK bool sizes_examine(struct worker *worker, const struct heap_object *found,
                              struct recent_pools *recent, struct text *fault);

MUST_CHECK bool collector_check(struct verify_context *verify, struct worker *worker,
                                const struct heap_object *found);
bool collector_tracks(struct worker *worker, const struct heap_object *found);

/* For a type object. */
MUST_CHECK bool types_check(struct verify_context *verify, struct worker *worker,
                            address_t address);

/* The allocators' own lists and headers. */
MUST_CHECK bool pools_check(struct verify_context *verify);

/* What lies at an address that is referred to and that the index lacks. */
struct dead_object {
    enum {
        OBJECT_ALIVE, /* an object after all, or memory that was not saved */
        OBJECT_DYING, /* its count is 0 but it has its block: being freed, or kept for reuse */
        OBJECT_DEAD,
    } state;
    struct finding finding; /* without a message */
    struct text message;
};

/* `dead` starts zeroed, and its message is the caller's to free. */
MUST_CHECK bool dead_object_examine(struct worker *worker, address_t address,
                                    struct dead_object *dead);

/* Turns the sweep's strays and negative balances into findings, each with its witnesses. */
MUST_CHECK bool refcount_check_run(struct verify_context *verify);

/* For the findings that may have been overwritten. */
MUST_CHECK bool neighbours_find(struct verify_context *verify);
