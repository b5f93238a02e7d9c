/* Facts of numpy's structs, which ship without DWARF. */
#pragma once

/*
 * numpy/ndarraytypes.h. numpy's C API has frozen these places from 1.7 on. They count from the end
 * of the PyObject. A dtype describes itself in its tp_members.
 */
enum {
    NDARRAY_DATA = 0,
    NDARRAY_RANK = 8,
    NDARRAY_SHAPE = 16,
    NDARRAY_STRIDES = 24,
    NDARRAY_BASE = 32,
    NDARRAY_DTYPE = 40,
    NDARRAY_FLAGS = 48,
    NDARRAY_KNOWN_BYTES = 56,
    NDARRAY_OWNS_DATA = 4,
    NDARRAY_MAX_RANK = 64,
};

/*
 * numpy/ndarraytypes.h: the fields that a dtype has no member for. numpy 2 moved them, and widened
 * `itemsize` from an int to a word. Only dtypes whose `num` is below DTYPE_FIRST_NEW_STYLE have
 * them.
 */
enum {
    DTYPE_1_SUBARRAY = 24,
    DTYPE_1_FIELDS = 32,
    DTYPE_1_C_METADATA = 64,
    DTYPE_2_SUBARRAY = 72,
    DTYPE_2_FIELDS = 80,
    DTYPE_2_C_METADATA = 96,
    DTYPE_TIME_UNIT =
        32, /* in the C metadata: an NPY_DATETIMEUNIT, then an int that multiplies it */

    DTYPE_HAS_REFERENCES = 1, /* in `flags` */

    DTYPE_OBJECT = 17, /* values of `num` */
    DTYPE_VOID = 20,
    DTYPE_FIRST_USER_DEFINED = 256,
    DTYPE_FIRST_NEW_STYLE = 2056,

    DTYPE_FIELD_TYPE = 0, /* items of a tuple in `fields` */
    DTYPE_FIELD_OFFSET = 1,
    DTYPE_FIELD_TITLE = 2,
};

/* numpy/ndarraytypes.h: NPY_DATETIMEUNIT. Each unit after the second is a thousandth of the last.
 */
enum {
    TIME_MONTHS = 1,
    TIME_WEEKS = 2,
    TIME_DAYS = 4,
    TIME_HOURS,
    TIME_MINUTES,
    TIME_SECONDS,
};
#define DTYPE_TIME_UNITS                                                            \
    {                                                                               \
        "Y", "M", "W", NULL, "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as" \
    }
