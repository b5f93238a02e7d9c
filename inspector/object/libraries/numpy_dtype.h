/* Reads numpy's dtypes: their names, and where an array's items hold references. */
#pragma once

#include "object/children.h"
#include "object/dict.h"
#include "object/libraries/numpy_times.h"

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

MUST_CHECK bool dtype_time_unit(struct python *python, const struct dtype *dtype,
                                struct time_unit *unit);

/* Reads the subarray and the dict of fields of a dtype of kind 'V'. Each may be 0. */
MUST_CHECK bool dtype_read_parts(struct python *python, const struct dtype *dtype,
                                 address_t *subarray, address_t *fields);

struct dtype_field {
    struct dtype dtype;
    uint64_t offset;
    bool is_title; /* the same field is also listed under its name */
};

/* Opens an entry in a record's dict of fields. */
MUST_CHECK bool dtype_open_field(struct python *python, const struct dtype *record,
                                 const struct dict_entry *entry, struct dtype_field *field);

/* Sets ERROR_CORRUPT for a dtype whose parts do not fit in its items, and returns false. */
bool dtype_fail_impossible(const struct dtype *dtype);

/* Visits the objects in `count` adjacent items, each as VIA_FIELD named by its record field. */
bool dtype_visit_objects(struct python *python, const struct dtype *dtype, address_t data,
                         uint64_t count, struct child_visitor *visitor);

/* Prints a dtype as str() does, except that a record is printed as its `str` attribute: |V16. */
bool dtype_print(struct printer *printer, const struct dtype *dtype);
