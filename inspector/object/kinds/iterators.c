/* Describes the built-in iterators, which hold only what their structs declare. */
#include "object/kind.h"

SIMPLE_KIND(dict_iterator, "dict_keyiterator", "dict_valueiterator", "dict_itemiterator",
            "dictionary-keyiterator", "dictionary-valueiterator", "dictionary-itemiterator");
SIMPLE_KIND(set_iterator, "set_iterator", "setiterator");
SIMPLE_KIND(list_iterator, "list_iterator", "listiterator");
SIMPLE_KIND(tuple_iterator, "tuple_iterator", "tupleiterator");
SIMPLE_KIND(sequence_iterator, "iterator");
SIMPLE_KIND(enumerate, "enumerate");
