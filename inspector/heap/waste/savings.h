/* Adds up what could be saved, by kind of waste and class, and samples the objects concerned. */
#pragma once

#include "heap/heap.h"

enum waste_kind {
    WASTE_DUPLICATES,
    WASTE_OVERSIZED,
    WASTE_EMPTY,
    WASTE_INSTANCE_DICTS,
};

enum {
    SAMPLE_SIZE = 400,
    MAX_REPEATED_VALUES = 3,
};

/* The sample keeps the objects of the highest priority, which is their bytes divided by a random
 * fraction (the priority sampling of Duffield, Lund and Thorup). */
struct sampled_object {
    double priority;
    uint64_t bytes;
    object_id id;
};

struct repeated_value {
    object_id id;
    uint64_t count;
    uint64_t bytes; /* of all copies but one */
};

struct saving {
    enum waste_kind kind;
    address_t class;
    uint64_t count;
    uint64_t bytes;
    VECTOR(struct sampled_object) sample;
    double threshold;                                  /* the highest priority that was left out */
    struct repeated_value values[MAX_REPEATED_VALUES]; /* of duplicates, the most bytes first */
};

typedef VECTOR(struct saving) saving_list;

/* Each worker's savings. A zeroed struct is empty. */
struct savings {
    struct {
        _Alignas(CACHE_LINE) struct address_map by_key;
    } workers[MAX_WORKERS];
};

void savings_free(struct savings *savings);

/* Returns the worker's saving of that kind and class; NULL on failure. */
struct saving *savings_get(struct savings *savings, const struct worker *worker,
                           enum waste_kind kind, address_t class);

MUST_CHECK bool saving_add(struct saving *saving, object_id id, uint64_t bytes);
void saving_note_value(struct saving *saving, struct repeated_value value);

/* Returns the bytes for which an object of the sample stands. */
static inline double saving_weight(const struct saving *saving, const struct sampled_object *object)
{
    return (double)object->bytes > saving->threshold ? (double)object->bytes : saving->threshold;
}

/* Lists one saving for each kind and class, in no order. */
MUST_CHECK bool savings_merge(const struct savings *savings, saving_list *merged);
void saving_list_free(saving_list *list);
