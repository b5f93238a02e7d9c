/* For audit.c: each check, and what they share. */
#pragma once

#include "heap/audit/audit.h"
#include "heap/audit/hands.h"
#include "object/kind.h"

struct inquiry {
    struct heap *heap;
    struct audit *audit;
    struct hands hands;

    /* From the sweep. */
    int32_t *balance;          /* by id: its count, less the references that should be in it */
    address_list strays;       /* what is referred to, but is not in the index; each once */
    struct address_map faulty; /* objects and types whose own words cannot be believed */
};

/* Adds a finding with this message. Any worker may call it. */
MUST_CHECK bool inquiry_note(struct inquiry *inquiry, struct finding finding, const char *format,
                             ...) PRINTF_LIKE(3, 4);

/* The one pass over every object and reference that a sound heap needs. */
MUST_CHECK bool sweep_objects(struct inquiry *inquiry);

/* Tools/scripts/deepfreeze.py compiles tuples in, whose items nothing has counted. */
static inline bool is_frozen_tuple(struct object object, struct refcount refcount)
{
    return refcount.count >= LOWEST_STATIC_REFCOUNT && object.type->kind == &tuple_kind;
}

/* The blocks that a worker last looked up, because the next is likely to lie in the same pool. */
struct recent_pools {
    struct pool pools[64];
};

/* Appends what is wrong with the object's sizes, if anything is. */
MUST_CHECK bool sizes_examine(struct worker *worker, const struct heap_object *found,
                              struct recent_pools *recent, struct text *fault);

MUST_CHECK bool collector_check(struct inquiry *inquiry, struct worker *worker,
                                const struct heap_object *found);
bool collector_tracks(struct worker *worker, const struct heap_object *found);

/* For a type object. */
MUST_CHECK bool types_check(struct inquiry *inquiry, struct worker *worker, address_t address);

/* The allocators' own lists and headers. */
MUST_CHECK bool pools_check(struct inquiry *inquiry);

/* What lies at an address that is referred to and that the index lacks. */
struct remains {
    enum {
        REMAINS_ALIVE, /* an object after all, or memory that was not saved */
        REMAINS_DYING, /* its count is 0 but it has its block: being freed, or kept for reuse */
        REMAINS_DEAD,
    } state;
    struct finding finding; /* without a message */
    struct text message;
};

/* `remains` starts zeroed, and its message is the caller's to free. */
MUST_CHECK bool remains_examine(struct worker *worker, address_t address, struct remains *remains);

/* Turns the sweep's strays and negative balances into findings, each with its witnesses. */
MUST_CHECK bool casework_run(struct inquiry *inquiry);

/* For the findings that may have been overwritten. */
MUST_CHECK bool neighbours_find(struct inquiry *inquiry);
