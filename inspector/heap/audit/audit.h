/* Whether a heap is sound: what is wrong with it, where, and who holds the faulty objects. */
#pragma once

#include "heap/graph/referrers.h"

/* A cause comes before what it may bring about. */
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
    MAX_WITNESSES = 1000, /* that a finding keeps; all are counted */
};

/* A reference to a faulty object: an object's, or a running frame's variable. */
struct witness {
    struct referrer referrer; /* its `reference.child` is not set */
    const char *variable;
};

/* The block before a damaged one. */
struct neighbour {
    address_t block; /* 0 if there is none */
    uint64_t size;
    address_t object; /* that lies in it, or owns it; else 0 */
    bool is_buffer;   /* the object owns it */
    bool is_free;
};

struct finding {
    enum finding_kind kind;
    address_t address;
    const char *message;
    bool is_doubt;           /* a thread that is halfway through an update could explain it */
    bool may_be_overwritten; /* so its neighbour matters */
    const char *former_type; /* of a dead object, where that still shows */
    struct neighbour neighbour;
    VECTOR(struct witness) witnesses;
    uint64_t witness_count;
};

/* Whether it is about an object whose count, type or size cannot be believed. */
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

/* `audit` starts zeroed, and must not outlive the heap. */
MUST_CHECK bool audit_heap(struct heap *heap, struct audit *audit);
void audit_free(struct audit *audit);
