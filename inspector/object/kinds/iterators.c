/* Iterators: each holds what its struct declares, and nothing else. */
#include "object/kind.h"

#define HOLDER_KIND(name, ...)        \
    const struct kind name##_kind = { \
        .names = {__VA_ARGS__}, .shape = KIND_SHAPE(name), .owns_fields = true}

HOLDER_KIND(dict_iterator, "dict_keyiterator", "dict_valueiterator", "dict_itemiterator",
            "dictionary-keyiterator", "dictionary-valueiterator", "dictionary-itemiterator");
HOLDER_KIND(set_iterator, "set_iterator", "setiterator");
HOLDER_KIND(list_iterator, "list_iterator", "listiterator");
HOLDER_KIND(tuple_iterator, "tuple_iterator", "tupleiterator");
HOLDER_KIND(sequence_iterator, "iterator");
HOLDER_KIND(enumerate, "enumerate");
