/* The results of an audit: what is wrong with a heap, where, and who holds the faulty objects. */
#pragma once

#include "heap/graph/referrers.h"

/* Causes are listed before their possible effects. */
enum finding_kind {
    FINDING_BAD_TYPE_LAYOUT,
    FINDING_DANGLING_REFERENCE,
    FINDING_BAD_TYPE,
    FINDING_BAD_SIZE,
    FINDING_REFCOUNT_TOO_LOW,
    FINDING_BROKEN_GC_LIST,
    FINDING_BROKEN_FREE_LIST,
};

enum {
    MAX_FINDINGS = 1000,
    MAX_WITNESSES = 1000, /* kept for a finding; all are counted */
};

/* A reference to a faulty object, from an object or from a running frame's variable. */
struct witness {
    struct referrer referrer; /* `reference.child` is not set */
    const char *variable;
};

/* The block before a damaged one. */
struct neighbour {
    address_t block; /* 0 if there is none */
    uint64_t size;
    address_t object; /* the object in the block, or its owner; else 0 */
    bool is_buffer;   /* the object owns the block */
    bool is_free;
};

struct finding {
    enum finding_kind kind;
    address_t address;
    const char *message;
    bool is_doubt;           /* a thread that is halfway through an update could explain it */
    bool may_be_overwritten; /* the finding then gets a neighbour */
    const char *former_type; /* of a dead object, if its header still has it */
    struct neighbour neighbour;
    VECTOR(struct witness) witnesses;
    uint64_t witness_count;
};

/* Whether the finding is about an object whose count, type or size is unreliable. */
static inline bool finding_spoils_census(const struct finding *finding)
{
    return finding->may_be_overwritten && finding->kind != FINDING_BROKEN_GC_LIST &&
           finding->kind != FINDING_BROKEN_FREE_LIST;
}

struct audit {
    VECTOR(struct finding) findings; /* the certain ones first; then by kind and address */
    bool is_cut;                     /* there are more than MAX_FINDINGS */
    struct arena arena;
};
