/*
 * Each kind of object is described once, in a file of kinds/: its size, its children and its text.
 * A kind covers a C type and its subclasses. A type that no kind names has `plain_kind`.
 */
#pragma once

#include "object/children.h"

struct printer;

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

#define KIND(name) extern const struct kind name##_kind;
#include "object/kinds.def"
extern const struct kind plain_kind;

/* For type_load(): fill in the type's kind and declaration, and then its reference words. */
MUST_CHECK bool kind_assign(struct python *python, struct type *type);
MUST_CHECK bool kind_list_references(struct python *python, struct type *type);

/* The offset of the field that this attribute's C getter returns; 0 if it does more than that. */
uint32_t kind_getter_offset(const struct type *type, const char *attribute);

/* str, and Python 2's unicode. */
static inline bool is_string(struct object object)
{
    return object.type->kind == &str_kind || object.type->kind == &byte_string_kind;
}

static inline bool has_characters(struct object object)
{
    return is_string(object) || object.type->kind == &bytes_kind ||
           object.type->kind == &bytearray_kind;
}

static inline bool is_dict(struct object object)
{
    return object.type->kind->is_dict;
}

/* A type, or a classic class. */
static inline bool is_class(struct object object)
{
    return object.type->kind == &type_kind || object.type->kind == &classic_class_kind;
}
