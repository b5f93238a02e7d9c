/* Visits the words of a C object that only its tp_traverse could explain. */
#pragma once

#include "heap/heap.h"
#include "object/children.h"

/* The visitor is given each word that is not 0. */
struct word_visitor {
    bool (*visit)(struct word_visitor *visitor, address_t location, uint64_t word);
    struct worker *worker;
    void *context;
};

/* Visits the unknown words in the object itself. */
MUST_CHECK bool unknown_words_visit(const struct heap_object *found, struct word_visitor *visitor);
