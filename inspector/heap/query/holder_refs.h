/* Lists the references of one holder as rows: all of them, or those to one target. */
#pragma once

#include "heap/graph/graph.h"
#include "heap/graph/references.h"

/* An item of a container, of which there may be millions, keeps only what its name is made of. */
struct ref_row {
    address_t target;
    union {
        uint64_t index;
        address_t key;
        const struct reference *whole; /* if it is no item */
    };
    uint32_t place; /* among all of the holder's references */
    uint8_t kind;   /* an enum reference_kind */
    uint8_t via;    /* an enum via */
    bool is_item;
};

/* Returns the row's reference, which may point to `child`. */
struct reference ref_row_reference(const struct ref_row *row, struct child *child);

struct ref_rows {
    VECTOR(struct ref_row) all;
    struct arena arena;
};

struct ref_question {
    object_id holder;
    address_t target; /* 0 for all */
};

/* Sorted copies of the large holders that a query has asked about again and again. */
struct holder_cache {
    struct address_map by_id;
    struct arena arena;
};

/* Replaces the rows. They last until the next call, and no longer than the cache. */
MUST_CHECK bool holder_refs_list(const struct graph *graph, struct holder_cache *cache,
                                 struct ref_question question, struct ref_rows *rows);
void ref_rows_free(struct ref_rows *rows);
void holder_cache_free(struct holder_cache *cache);
