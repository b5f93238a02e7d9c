/* Scans C memory for pointers to wanted addresses, apart from the graph's exact edges. */
#pragma once

#include "heap/graph/graph.h"

struct c_word {
    address_t location; /* 0 for a register */
    uint64_t value;
    address_t owner;        /* the object whose body or inferred block has the word; else 0 */
    bool is_unlisted_field; /* of an object, for which the graph has no edge */
};

/* Adds the word of memory that contains the address to the wanted set. */
MUST_CHECK bool c_words_want(struct object_set *wanted, address_t address);

/* Visits each word that points into `wanted`, on all workers at once. */
typedef bool c_word_visit(struct worker *worker, const struct c_word *word, void *context);
MUST_CHECK bool c_words_visit(const struct graph *graph, const struct object_set *wanted,
                              c_word_visit *visit, void *context);
