/* Visits an object's references, which paths, the heap graph and GDB's expansion follow. */
#pragma once

#include "object/object.h"

enum via {
    VIA_INDEX,     /* holder[index] */
    VIA_KEY,       /* holder[key] */
    VIA_ELEMENT,   /* in a set */
    VIA_ATTRIBUTE, /* holder.name: by `name`, or where that is NULL by the string `key` */
    VIA_FIELD,     /* a C field, `name`, that Python code cannot name */
    VIA_LOCAL,     /* a frame's variable, named by the string `key`; or that variable's cell */
};

struct child {
    enum via via;
    address_t object;   /* never 0 */
    address_t location; /* of the word that holds it */
    uint64_t index;     /* among a container's items */
    const char *name;
    address_t key;
    bool owns_key;    /* the key is a reference of the holder too; shared keys are the class's */
    bool is_borrowed; /* counted for another holder, as inline values are for their instance */
    uint32_t level;   /* of the frame that has a greenlet's variable, from the innermost */
};

/* A visit that returns false ends the walk, which then returns false and sets no error itself. */
struct child_visitor {
    bool (*visit)(struct child_visitor *visitor, const struct child *child);
    void *context;
    uint64_t first_index; /* a sequence may leave out the items before this one */
};

struct block_visitor {
    bool (*visit)(struct block_visitor *visitor, address_t address, uint64_t size);
    void *context;
};

/* Visits the object's items, fields, slots, and __dict__ or inline values, but not its type. */
bool object_visit_children(struct python *python, struct object object,
                           struct child_visitor *visitor);

/* Visits `count` words from `array` on, as the items from `first_index` on. */
bool children_visit_array(struct python *python, address_t array, uint64_t count,
                          uint64_t first_index, struct child_visitor *visitor);

/* Visits the object that the word at `location` points to, if any, with `child` as the model. */
static inline bool children_visit_word(struct python *python, address_t location,
                                       struct child child, struct child_visitor *visitor)
{
    child.location = location;
    return read_word(python, location, &child.object) &&
           (!child.object || visitor->visit(visitor, &child));
}
