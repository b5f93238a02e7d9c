/* An object's header: its type, its reference count, and what lies before and after it. */
#pragma once

#include "object/type_load.h"
#include "object/type_name.h"

struct object {
    address_t address;
    const struct type *type;
};

/* Fails with ERROR_CORRUPT where no live object is, and with ERROR_MISSING where none can tell. */
MUST_CHECK bool object_open(struct python *python, address_t address, struct object *object);

/* The same, for an object that has to be of this kind or of a subclass. */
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

/* `header` views a PyObject. Inline, because the heap asks this of every object. */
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

/* What lies from the object's address on, in the same block of memory. */
struct form {
    uint64_t size;
    uint64_t item_count; /* of a variable-size object, without the sign that an int gives it */
    const struct c_struct *declaration; /* of its start */
    struct tail tail;
};

MUST_CHECK bool object_form(struct python *python, struct object object, struct form *form);

/* For the kinds: adds ob_size times tp_itemsize. */
MUST_CHECK bool form_add_items(struct python *python, struct object object, struct form *form);

/* ERROR_CORRUPT if the object would end where nothing is mapped, so that its size is false. */
MUST_CHECK bool object_check_size(struct python *python, struct object object, uint64_t size);

/* Where the word that heads the object's weak references lies, from its address; 0 if nowhere. */
int64_t object_weaklist_offset(struct object object);

/* str, and Python 2's unicode. */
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

/* A type, or a classic class. */
static inline bool is_class(struct object object)
{
    return object.type->kind_id == KIND_TYPE || object.type->kind_id == KIND_CLASSIC_CLASS;
}
