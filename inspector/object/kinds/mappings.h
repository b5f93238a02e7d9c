/* The functions of dict's description that the kinds based on dict, and sets, also use. */
#pragma once

#include "object/children.h"
#include "object/text/printer.h"

bool dict_blocks(struct python *python, struct object object, struct block_visitor *visitor);
bool dict_length(struct python *python, struct object object, uint64_t *length);
bool dict_items(struct python *python, struct object object, struct child_visitor *visitor);

/* Prints "name({…})", or "name()" for an empty container. */
bool print_named_items(struct printer *printer, struct object object);
