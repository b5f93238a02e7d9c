/*
 * Each kind of object is described once, in a file of kinds/: its size, its children and its text.
 * A kind covers a C type and its subclasses. A type that no kind names is of KIND_PLAIN.
 */
#pragma once

#include "layout/layout.h"

struct block_visitor;
struct child_visitor;
struct form;
struct object;
struct printer;
struct python;

/* Code compares these numbers, so that it does not depend on the files of kinds/. */
enum kind_id {
    KIND_PLAIN,
#define KIND(ID, name) KIND_##ID,
#include "object/kinds.def"
    KIND_COUNT
};

/* An attribute whose C getter only returns a field, so that we can answer for it. */
struct kind_getter {
    const char *attribute;
    const char *c_field;
};

/* Each function may be NULL. */
struct kind {
    const char *names[18]; /* the tp_name of each type that it describes */
    size_t shape;          /* KIND_SHAPE() of their struct; a build without it has no such kind */
    bool is_dict;          /* its struct starts with a dict's */

    /* Corrects a form that starts as tp_basicsize alone. NULL adds ob_size times tp_itemsize. */
    bool (*form)(struct python *python, struct object object, struct form *form);

    /* Other blocks of memory that the object alone owns. */
    bool (*blocks)(struct python *python, struct object object, struct block_visitor *visitor);

    /* len(), for a container. */
    bool (*length)(struct python *python, struct object object, uint64_t *length);

    /* The references that lie at no fixed offset: a container's items, a frame's variables. */
    bool (*items)(struct python *python, struct object object, struct child_visitor *visitor);

    /* Every object pointer that the struct declares is a reference, but for those borrowed. */
    bool owns_fields;
    const char *borrowed[4];
    const struct kind_getter *getters; /* ends with a zeroed one */

    /* NULL prints the attributes. */
    bool (*print)(struct printer *printer, struct object object);

    /* Whether `print` serves even a subclass that has a __repr__ of its own. */
    bool prints_subclasses;
};

#define KIND_SHAPE(name) offsetof(struct layout, name.shape)

/* Defines a kind whose objects hold only the references that their struct declares. */
#define SIMPLE_KIND(name, ...)        \
    const struct kind name##_kind = { \
        .names = {__VA_ARGS__}, .shape = KIND_SHAPE(name), .owns_fields = true}
