/* The parts of a C object that only its own tp_traverse could explain, and the blocks behind them.
 */
#pragma once

#include "heap/heap.h"

struct word_visitor {
    bool (*visit)(struct word_visitor *visitor, address_t location, uint64_t word);
    struct worker *worker;
    void *context;
};

/* Each word that is not 0, in an array. */
MUST_CHECK bool words_visit(address_t start, uint64_t count, struct word_visitor *visitor);

/* Each of the object's unknown words that is not 0. */
MUST_CHECK bool unknown_words_visit(const struct heap_object *found, struct word_visitor *visitor);

/* Appends each block of an allocator that one of those words points to the start of. */
MUST_CHECK bool inferred_blocks_claim(struct worker *worker, const struct heap_object *found,
                                      inferred_block_list *claims);

/* Sorts the claims, and keeps those that nothing contests. */
void inferred_blocks_settle(inferred_block_list *claims);

/* The one that is owned through this word, or NULL. */
const struct inferred_block *inferred_block_at(const struct heap *heap, address_t location,
                                               uint64_t word);
