/* The parts of a dict's description that its relatives share. */
#pragma once

#include "object/children.h"
#include "object/text/printer.h"

bool dict_blocks(struct python *python, struct object object, struct block_visitor *visitor);
bool dict_length(struct python *python, struct object object, uint64_t *length);
bool dict_items(struct python *python, struct object object, struct child_visitor *visitor);

/* "name({…})", and "name()" for an empty one. */
bool print_named_items(struct printer *printer, struct object object);

/* Gives the next key, or 0 after the last. */
typedef bool key_source(struct python *python, void *context, address_t *key);

/* A dict as an OrderedDict prints itself, in an order that is kept beside it. */
bool print_in_order(struct printer *printer, struct object object, key_source *next_key,
                    void *context);
