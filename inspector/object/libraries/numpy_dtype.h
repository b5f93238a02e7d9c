/* Reads numpy's dtypes: their names, and where an array's items hold references. */
#pragma once

#include "object/children.h"

struct printer;

struct dtype {
    struct object object;
    uint64_t item_size;
    uint64_t number;     /* dtype.num */
    uint64_t kind;       /* dtype.kind */
    uint64_t byte_order; /* dtype.byteorder */
    uint64_t flags;
    bool is_numpy_2;
};

MUST_CHECK bool dtype_open(struct python *python, address_t address, struct dtype *dtype);

/* Returns dtype.type, or NULL on failure. */
const struct type *dtype_scalar_type(struct python *python, const struct dtype *dtype);

/* Visits the objects in `count` adjacent items, each as VIA_FIELD named by its record field. */
bool dtype_visit_objects(struct python *python, const struct dtype *dtype, address_t data,
                         uint64_t count, struct child_visitor *visitor);

/* Prints a dtype as str() does, except that a record is printed as its `str` attribute: |V16. */
bool dtype_print(struct printer *printer, const struct dtype *dtype);
