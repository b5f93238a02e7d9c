/* Visits the references that an object holds, both exact and inferred. */
#pragma once

#include "heap/heap.h"
#include "object/children.h"

enum reference_kind {
    REFERENCE_CHILD,    /* described by `child` */
    REFERENCE_KEY,      /* the key of `child` */
    REFERENCE_TYPE,     /* to the holder's class, if that is a heap type */
    REFERENCE_INFERRED, /* an undescribed word, which may be stale or borrowed */
};

struct reference {
    enum reference_kind kind;
    address_t target;          /* never 0; may dangle, or be any number if inferred */
    address_t location;        /* of the word; 0 for a key */
    const struct child *child; /* NULL for the last two kinds */
    address_t block_location;  /* for a referrer through blocks: its word that leads there */
    bool is_in_plain_block;    /* the holder is a block with no class, so an offset says little */
};

/* Whether the referent's count certainly includes the reference. */
static inline bool reference_is_counted(const struct reference *reference)
{
    return reference->kind != REFERENCE_INFERRED &&
           !(reference->kind == REFERENCE_CHILD && reference->child->is_borrowed);
}

/* Whether no Python expression follows the reference. */
static inline bool reference_is_unnamed(const struct reference *reference)
{
    return reference->kind != REFERENCE_CHILD || reference->child->via == VIA_ELEMENT ||
           reference->child->via == VIA_FIELD;
}

/* A visit that returns false ends the walk, as a child_visitor's does. */
struct reference_visitor {
    bool (*visit)(struct reference_visitor *visitor, const struct reference *reference);
    struct worker *worker;
    void *context;
    bool stopped; /* set if a visit ended the walk */
};

/* Visits the holder's strong references. Damage ends the walk early, and is not a failure. */
MUST_CHECK bool references_visit(const struct heap_object *holder,
                                 struct reference_visitor *visitor);
