/* What the tables and the functions of one database share. */
#pragma once

#include "heap/heap_cache.h"
#include "heap/holders/labels.h"
#include "heap/path_memo.h"
#include "heap/query/holder_refs.h"
#include "object/attributes/path_walk.h"

/* Finds where an OBJECT of the command line leads. */
struct object_finder {
    bool (*follow)(void *context, const char *text, struct path_end *end);
    void *context;
};

/* One worker's lookups of one name that attr() was given. */
struct attribute_use {
    struct path_memo memo;
    address_t first_miss; /* an object that lacks the attribute */
    bool was_found;
    struct attribute_use *next; /* with the same hash */
};

/* What one worker needs to call functions. */
struct evaluator {
    _Alignas(CACHE_LINE) struct query_state *state;
    struct python *python;
    struct text result;            /* the bytes of the latest result */
    struct address_map attributes; /* by the hash of the name */
    VECTOR(struct attribute_use *) uses;
    struct arena arena;
};

struct query_state {
    struct evaluator evaluators[MAX_WORKERS];
    struct heap_cache *cache;
    struct heap *heap; /* NULL until a statement runs */
    struct object_finder finder;
    const struct derived_columns *derived; /* of the statement that runs */
    bool is_parallel;      /* the workers are calling functions, so no analysis can be started */
    struct error failure;  /* of a callback, while SQLite unwinds */
    struct text type_note; /* about the statement's first mistaken name of a type */

    /* These are filled when they are first needed. */
    struct holder_cache holders;
    struct shortest_paths shortest;
    bool has_paths;
    struct labeler labeler; /* for its owners of dicts */
};

/* Indexes the heap, unless that has been done. */
MUST_CHECK bool query_state_start(struct query_state *state);
void query_state_free(struct query_state *state);

/* Returns the status of a callback for SQLite. After a failure, keeps the thread's last error. */
int query_status(struct query_state *state, bool succeeded);

MUST_CHECK bool query_may_continue(const struct query_state *state);

/* Finds the worker's lookups of a name; NULL on failure. */
struct attribute_use *evaluator_attribute(struct evaluator *evaluator, const char *name);

/* Returns a name that attr() has found in no object, with one such object; NULL after the last. */
const char *query_take_missed_attribute(struct query_state *state, address_t *example);
