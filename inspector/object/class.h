/* Reads the name, the bases and the MRO of a type or of a classic class of Python 2. */
#pragma once

#include "base/vector.h"
#include "object/object.h"

struct class
{
    address_t address;
    const struct type *type; /* NULL for a classic class */
    address_t dict;          /* 0 for a type that is not ready */
};

typedef VECTOR(struct class) class_list;

MUST_CHECK bool class_open(struct python *python, address_t address, struct class *class);

/* Opens the class in which an object finds attributes. For a classic instance, it is no type. */
MUST_CHECK bool class_of(struct python *python, struct object object, struct class *class);

/* Returns module.qualname, which lives as long as `python` does. */
const char *class_name(struct python *python, const struct class *class);

/* Appends the classes in __bases__. After a failure, the list has those that were read. */
MUST_CHECK bool class_bases(struct python *python, const struct class *class, class_list *bases);

/* Appends the classes of the MRO. After a failure, the list has those that were read. */
MUST_CHECK bool class_resolution_order(struct python *python, const struct class *class,
                                       class_list *order);

/* A special method as the interpreter finds it, in the class alone. Zeroed if there is none. */
struct special {
    struct object method;
    const char *owner;
};

MUST_CHECK bool class_find_special(struct python *python, struct object object, const char *name,
                                   struct special *special);
