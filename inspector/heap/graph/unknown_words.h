/* The parts of a C object that only its tp_traverse could explain, and the blocks behind them. */
#pragma once

#include "heap/heap.h"
#include "object/children.h"

enum {
    SMALL_BLOCK = 512, /* only one of these is searched for more blocks */
    SCAN_STEP = 4096,  /* a scan for pointers asks this often what it may skip */
};

/* How far an object's blocks reach: to a struct, and that struct's array. More would wander into a
 * C library's own data. A module has one more, because its state is a block. */
static inline unsigned inferred_levels(struct object object)
{
    return object.type->kind_id == KIND_MODULE ? 3 : 2;
}

/* It is given each word that is not 0. */
struct word_visitor {
    bool (*visit)(struct word_visitor *visitor, address_t location, uint64_t word);
    struct worker *worker;
    void *context;
};

/* Skips the pages of a large range that can hold no pointer. */
MUST_CHECK bool words_visit(address_t start, uint64_t count, struct word_visitor *visitor);

/* Those in the object itself. */
MUST_CHECK bool unknown_words_visit(const struct heap_object *found, struct word_visitor *visitor);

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
