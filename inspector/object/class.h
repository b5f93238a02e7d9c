/* Classes of both sorts: types, and the classic classes of Python 2. */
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

/* The class that an object finds its attributes in: for a classic instance, not its type. */
MUST_CHECK bool class_of(struct python *python, struct object object, struct class *class);

/* module.qualname. It lives as long as `python` does. */
const char *class_name(struct python *python, const struct class *class);

/* Appends those of its __bases__; on failure, as many as it can. */
MUST_CHECK bool class_bases(struct python *python, const struct class *class, class_list *bases);

/* Appends the classes in the order that attributes are sought in; on failure, as many as it can. */
MUST_CHECK bool class_resolution_order(struct python *python, const struct class *class,
                                       class_list *order);

/* A special method as the interpreter finds it, in the class alone. Zeroed if there is none. */
struct special {
    struct object method;
    const char *owner;
};

MUST_CHECK bool class_find_special(struct python *python, struct object object, const char *name,
                                   struct special *special);
