/* Divides all the bytes of an object into named parts: fields, items and padding. */
#pragma once

#include "base/vector.h"
#include "object/instance.h"

enum part_role {
    PART_FIELD,
    PART_PADDING,
    PART_UNKNOWN, /* of a C struct that we have no declaration for */
    PART_DICT,
    PART_VALUES,
    PART_WEAKLIST,
    PART_INLINE_VALUE,
    PART_SPARE_VALUES, /* all NULL */
};

struct part {
    const char *name;
    const char *type; /* the C type, or NULL */
    enum part_role role;
    enum c_class holds;
    int64_t offset; /* from the object's address */
    uint64_t size;  /* of one element */
    uint64_t count; /* of an array whose elements are shown one by one; else 0 */
    uint8_t bit_shift;
    uint8_t bit_width;
    uint8_t character_width; /* for an array that is shown as text; else 0 */
};

struct object_parts {
    struct prefix prefix;
    struct form form;
    struct dict_place dict;
    VECTOR(struct part) parts; /* by offset; only bit-fields overlap */
    const char *damage;        /* why only the object's start is here, or NULL */
    struct arena arena;
};

/*
 * Reads the parts into `map`, which starts zeroed. If `declaration` is not NULL, the object is read
 * as that C struct; a struct that is too large fails with ERROR_USAGE.
 */
MUST_CHECK bool object_parts_read(struct python *python, struct object object,
                                  const struct c_struct *declaration, struct object_parts *map);
void object_parts_free(struct object_parts *map);
