/* The words of memory in use that the graph has no exact edge for, and that have wanted values. */
#pragma once

#include "heap/graph/graph.h"

struct c_word {
    address_t location; /* 0 for a register */
    uint64_t value;
    address_t owner;        /* the object that it lies in, or in an inferred block of; else 0 */
    bool is_unlisted_field; /* of an object, for which the graph has no edge */
};

/* Adds the values that fall in the same word of memory as this address does. */
MUST_CHECK bool c_words_want(struct object_set *wanted, address_t address);

/* On all workers at once. */
typedef bool c_word_visit(struct worker *worker, const struct c_word *word, void *context);
MUST_CHECK bool c_words_visit(const struct graph *graph, const struct object_set *wanted,
                              c_word_visit *visit, void *context);
