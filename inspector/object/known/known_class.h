/*
 * A known class is one whose repr() or getters would run code, and whose result obhead can work out
 * from what the instance stores. Unlike a kind, it says nothing of sizes or references, and may be
 * written in Python. Its name only selects it: each function checks what it reads, and fails if an
 * instance is not as expected. The caller then treats that instance as any other.
 */
#pragma once

#include "object/attributes/path_walk.h"

struct known_class {
    const char *names[4]; /* as type_name() gives them */
    bool (*print)(struct printer *printer, struct object object);

    /* Whether `print` is used even for a subclass that has a __repr__ of its own. */
    bool prints_subclasses;

    /* Takes the next step of the walk if a getter of the class computes it. It may be NULL. */
    bool (*follow)(struct path_walk *walk);
};

/* Returns the nearest known class among the type and its bases, or NULL. */
const struct known_class *known_class_of(struct python *python, const struct type *type);

/* Returns the known class whose `print` applies to the object, or NULL. */
const struct known_class *known_class_to_print(struct python *python, struct object object);

/* Whether the last failure only shows that an instance is not as its known class expects. */
bool known_class_was_refuted(void);

/* The remaining functions are for the descriptions. They fail if they find something else. */

/* Returns `holds`, and sets the error if that is false. */
MUST_CHECK static inline bool known_expect(bool holds)
{
    return holds || fail(ERROR_UNSUPPORTED, "an object is not as its class usually stores it");
}

/* Whether the type or one of its bases has this name. */
bool known_derives_from(struct python *python, const struct type *type, const char *name);

/* Checks that the object's class gets this attribute from a class whose name starts so. */
MUST_CHECK bool known_check_owner(struct python *python, struct object object, const char *name,
                                  const char *prefix);

/* Moves past ".name" if that is the next step, and known_check_owner() holds for it. */
bool known_take_getter(struct path_walk *walk, const char *name, const char *prefix);

/* Opens what a slot, a member or the instance's dict holds under the name. */
MUST_CHECK bool known_open_stored(struct python *python, struct object object, const char *name,
                                  struct object *value);

/* Reads a C number in a member. */
MUST_CHECK bool known_read_member(struct python *python, struct object object, const char *name,
                                  uint64_t *value);

/* Reads the C struct of an instance of a known class. `shape` is its KIND_SHAPE(). */
MUST_CHECK bool known_read_struct(struct python *python, struct object object, size_t shape,
                                  struct view *view);

/* The items of a list or a tuple. */
struct known_items {
    address_t words;
    uint64_t count;
};

MUST_CHECK bool known_open_items(struct python *python, struct object sequence,
                                 struct known_items *items);
MUST_CHECK bool known_open_item(struct python *python, struct known_items items, uint64_t index,
                                struct object *item);

/* Appends the mangled name of a C++ object's class, which its vtable leads to. */
MUST_CHECK bool known_read_cxx_class(struct python *python, address_t object, struct text *name);
