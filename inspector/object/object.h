/* Opens an object, and reads its type, its reference count and its extent in memory. */
#pragma once

#include "object/type_load.h"
#include "object/type_name.h"

struct object {
    address_t address;
    const struct type *type;
};

/* Fails with ERROR_CORRUPT where no live object is, and ERROR_MISSING where memory is not saved. */
MUST_CHECK bool object_open(struct python *python, address_t address, struct object *object);

/* Opens an object, and fails with ERROR_CORRUPT unless it has this kind. */
MUST_CHECK bool object_open_as(struct python *python, address_t address, enum kind_id kind,
                               struct object *object);

/* Opens what a field of the struct at `base` points to. */
MUST_CHECK bool object_open_field(struct python *python, address_t base, struct field field,
                                  struct object *object);

struct refcount {
    int64_t count; /* in a free-threaded build, both parts together */
    bool immortal;
    bool deferred; /* running code's references are not counted; `count` is without the bias */
    bool alive;    /* false for 0, and for what an allocator writes over a count */
};

struct refcount split_refcount_of(const struct layout *layout, struct view header);

/* Decodes the count of a PyObject. Inline, because the heap calls it for every object. */
static inline struct refcount refcount_of(const struct python *python, struct view header)
{
    const struct layout *layout = python->layout;
    if (python->features.free_threaded)
        return split_refcount_of(layout, header);

    uint64_t count = view_get(header, layout->object.refcount);
    uint64_t whole = count | view_get(header, layout->object.refcount_overflow) << 32;
    return (struct refcount){
        .count = (int64_t)count,
        .immortal = python->features.immortal_objects && (count & IMMORTAL_BIT),
        .alive = whole > 0 && whole < MAX_REFCOUNT,
    };
}

MUST_CHECK bool object_prefix(struct python *python, struct object object, struct prefix *prefix);

/* An array in the object that its struct does not declare. */
struct tail {
    const char *name; /* NULL if there is none */
    uint64_t offset;
    uint64_t count;
    uint32_t element_size;
    const struct c_struct *element; /* NULL for characters */
};

/* The size and the structure of an object, from its address to the end of its memory block. */
struct form {
    uint64_t size;
    uint64_t item_count; /* of a variable-size object, without the sign that an int gives it */
    const struct c_struct *declaration; /* the struct that the object starts with */
    struct tail tail;
    bool has_no_blocks; /* although its kind may own some */
};

MUST_CHECK bool object_form(struct python *python, struct object object, struct form *form);

/* Adds ob_size times tp_itemsize to the size. */
MUST_CHECK bool form_add_items(struct python *python, struct object object, struct form *form);

/* Fails with ERROR_CORRUPT if an object of this size would end where nothing is mapped. */
MUST_CHECK bool object_check_size(struct python *python, struct object object, uint64_t size);

/* Returns the offset of the head of the object's weak references, or 0 if it has none. */
int64_t object_weaklist_offset(struct object object);

/* Whether the object is a str, or Python 2's unicode. */
static inline bool is_string(struct object object)
{
    return object.type->kind_id == KIND_STR || object.type->kind_id == KIND_BYTE_STRING;
}

static inline bool has_characters(struct object object)
{
    return is_string(object) || object.type->kind_id == KIND_BYTES ||
           object.type->kind_id == KIND_BYTEARRAY;
}

static inline bool is_dict(struct object object)
{
    return object.type->kind->is_dict;
}

/* Whether the object is a type or a classic class. */
static inline bool is_class(struct object object)
{
    return object.type->kind_id == KIND_TYPE || object.type->kind_id == KIND_CLASSIC_CLASS;
}
