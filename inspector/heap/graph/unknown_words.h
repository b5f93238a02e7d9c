/* The parts of a C object that only its own tp_traverse could explain, and the blocks behind them.
 */
#pragma once

#include "heap/heap.h"

enum {
    SMALL_BLOCK = 512 /* only one of these is searched for more blocks */
};

/* Appends each block of an allocator that one of its unknown words points to the start of. */
MUST_CHECK bool inferred_blocks_claim(struct worker *worker, const struct heap_object *found,
                                      inferred_block_list *claims);

/* Gives the heap those that nothing contests, and the blocks that these lead to in turn. */
MUST_CHECK bool inferred_blocks_settle(struct heap *heap, inferred_block_list *claims);

/* Each word of the object, and of those blocks, that points to none of them; and each block. */
struct inferred_visitor {
    bool (*visit_word)(struct inferred_visitor *visitor, address_t location, uint64_t word,
                       address_t block_location);
    bool (*visit_block)(struct inferred_visitor *visitor, const struct inferred_block *block);
    void *context;
};

/* Either function may be NULL. `block_location` is the object's own word that leads there, or 0. */
MUST_CHECK bool inferred_visit(struct worker *worker, const struct heap_object *found,
                               struct inferred_visitor *visitor);
