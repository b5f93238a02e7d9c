/* The parts of a dict's description that its relatives share. */
#pragma once

#include "object/children.h"
#include "object/text/printer.h"

bool dict_blocks(struct python *python, struct object object, struct block_visitor *visitor);
bool dict_length(struct python *python, struct object object, uint64_t *length);
bool dict_items(struct python *python, struct object object, struct child_visitor *visitor);

/* "name({…})", and "name()" for an empty one. */
bool print_named_items(struct printer *printer, struct object object);

/* An order that is kept beside a dict. */
struct key_order {
    bool (*next)(struct python *python, void *context, address_t *key); /* 0 after the last */
    void *context;
};

/* A dict as an OrderedDict prints itself. */
bool print_in_order(struct printer *printer, struct object object, const struct key_order *order);

/* The keys, values or items of a dict. Without an order, they go in its own. */
bool print_view(struct printer *printer, struct object view, const struct key_order *order);
