/* Lists the references of one holder as rows: all of them, or those to one target. */
#pragma once

#include "heap/graph/graph.h"

struct ref_row {
    address_t target;
    union {
        const char *via; /* NULL if no names were asked for */
        uint64_t index;  /* most references are items of sequences, whose names are made late */
    };
    uint32_t place; /* the same in every list that has this reference of the holder */
    bool is_item;
    bool is_inferred;
};

struct ref_rows {
    VECTOR(struct ref_row) all;
    struct arena arena;
};

struct ref_question {
    object_id holder;
    address_t target; /* 0 for all */
    bool wants_names;
};

/* Sorted copies of the large holders that a join has asked about again and again. */
struct holder_cache {
    struct address_map by_id;
    struct arena arena;
};

/* Replaces the rows. They last until the next call, and no longer than the cache. */
MUST_CHECK bool holder_refs_list(const struct graph *graph, struct holder_cache *cache,
                                 struct ref_question question, struct ref_rows *rows);
void ref_rows_free(struct ref_rows *rows);
void holder_cache_free(struct holder_cache *cache);
