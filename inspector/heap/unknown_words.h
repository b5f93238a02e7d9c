/* Visits the words of a C object that only its tp_traverse could explain, and their blocks. */
#pragma once

#include "heap/heap.h"
#include "object/children.h"

enum {
    SMALL_BLOCK = 512, /* only a block up to this size is searched for more blocks */
    SCAN_STEP = 4096,  /* a scan looks for untouched pages at this interval */
};

/* Returns how many levels of blocks an object may own: a struct, and that struct's array. More
 * would reach a C library's own data. A module has one more, because its state is a block. */
static inline unsigned inferred_levels(struct object object)
{
    return object.type->kind_id == KIND_MODULE ? 3 : 2;
}

/* The visitor is given each word that is not 0. */
struct word_visitor {
    bool (*visit)(struct word_visitor *visitor, address_t location, uint64_t word);
    struct worker *worker;
    void *context;
};

/* Visits `count` words, and skips the untouched pages of a large range. */
MUST_CHECK bool words_visit(address_t start, uint64_t count, struct word_visitor *visitor);

/* Visits the unknown words in the object itself. */
MUST_CHECK bool unknown_words_visit(const struct heap_object *found, struct word_visitor *visitor);

/* Visits an object's inferred blocks, and each other unknown word in the object or in them. */
struct inferred_visitor {
    bool (*visit_word)(struct inferred_visitor *visitor, address_t location, uint64_t word,
                       address_t block_location);
    bool (*visit_block)(struct inferred_visitor *visitor, const struct inferred_block *block);
    void *context;
};

/* Either function may be NULL. `block_location` is the object's own word that leads there, or 0. */
MUST_CHECK bool inferred_visit(struct worker *worker, const struct heap_object *found,
                               struct inferred_visitor *visitor);
