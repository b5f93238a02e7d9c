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

/* An attribute whose C getter only returns a field, so that its value can be read. */
struct kind_getter {
    const char *attribute;
    const char *c_field;
};

/* The description of a kind. Each function may be NULL. */
struct kind {
    const char *names[18]; /* the tp_name of each type of this kind */
    size_t shape;          /* KIND_SHAPE() of their struct; a build without it has no such kind */
    bool is_dict;          /* whether the struct starts with a dict's */

    /* Whether the kind leaves the struct itself undescribed, so that its words stay unknown. */
    bool is_partial;

    /* Corrects a form whose size starts as tp_basicsize. NULL adds ob_size times tp_itemsize. */
    bool (*form)(struct python *python, struct object object, struct form *form);

    /* Visits the other blocks of memory that only this object owns. */
    bool (*blocks)(struct python *python, struct object object, struct block_visitor *visitor);

    /* Reads len() of a container. */
    bool (*length)(struct python *python, struct object object, uint64_t *length);

    /* Visits the references at no fixed offset, such as a container's items or a frame's slots. */
    bool (*items)(struct python *python, struct object object, struct child_visitor *visitor);

    /* Whether each object pointer in the struct is a reference, apart from those in `borrowed`. */
    bool owns_fields;
    const char *borrowed[4];
    const struct kind_getter *getters; /* ends with a zeroed one */

    /* Prints the value. Where this is NULL, the attributes are printed. */
    bool (*print)(struct printer *printer, struct object object);

    /* Whether `print` is used even for a subclass that has a __repr__ of its own. */
    bool prints_subclasses;
};

#define KIND_SHAPE(name) offsetof(struct layout, name.shape)

/* Defines a kind whose objects hold only the references that their struct declares. */
#define SIMPLE_KIND(name, ...)        \
    const struct kind name##_kind = { \
        .names = {__VA_ARGS__}, .shape = KIND_SHAPE(name), .owns_fields = true}
