#include "object/libraries/pandas_array.h"

#include "object/integer.h"
#include "object/known/known_class.h"
#include "object/libraries/numpy_items.h"
#include "object/text/printer.h"

enum {
    MAX_FIELD_BYTES = 256,
    MAX_NESTED_ARRAYS = 4, /* a MultiIndex has a categorical level, whose categories are an Index */
};

/* pandas 3 gives its public classes the module that exports them, so only the ends are compared. */
static bool derives_from(struct python *python, struct object object, const char *name)
{
    for (const struct type *type = object.type; type; type = type->base) {
        if (strcmp(type_short_name(type), name) == 0 &&
            strncmp(type_name(python, type), "pandas.", strlen("pandas.")) == 0)
            return true;
    }
    return false;
}

bool pandas_is_index(struct python *python, struct object object)
{
    return derives_from(python, object, "Index");
}

static bool is_ndarray(struct python *python, struct object object)
{
    (void)python;
    return object.type->kind_id == KIND_NDARRAY;
}

/* Every ExtensionArray has this attribute. It is a mixin, and so need not be a base by tp_base. */
bool pandas_is_array(struct python *python, struct object object)
{
    return is_ndarray(python, object) || known_check_owner(python, object, "_from_sequence", "");
}

/* pandas ships without DWARF, so a field is told by what it holds. */
bool pandas_find_field(struct python *python, struct object holder,
                       bool (*is_wanted)(struct python *python, struct object object),
                       struct object *found)
{
    uint64_t size = min_u64(holder.type->basicsize, MAX_FIELD_BYTES);
    const uint8_t *words = read_bytes(python, holder.address, size);
    size_t count = 0;
    for (uint64_t at = python->layout->object.shape.size; words && at + WORD <= size; at += WORD) {
        struct object object;
        address_t address = load_word(words + at);
        if (address && !target_module_at(python->target, address) &&
            object_open(python, address, &object) && is_wanted(python, object)) {
            *found = object;
            count++;
        }
    }
    return words && known_expect(count == 1);
}

static bool open_vector(struct python *python, struct object object, struct ndarray *vector)
{
    return known_expect(is_ndarray(python, object)) && ndarray_open(python, object, vector) &&
           known_expect(vector->rank == 1) && ndarray_read_steps(python, vector);
}

static bool open_numpy(struct python *python, struct object object, enum pandas_storage storage,
                       struct pandas_array *array)
{
    if (!open_vector(python, object, &array->ndarray))
        return false;
    array->storage = numpy_has_text(&array->ndarray.dtype) ? storage : PANDAS_OPAQUE;
    array->length = array->ndarray.count;
    return true;
}

static bool read_integer(struct python *python, struct object holder, struct field field,
                         int64_t *value)
{
    address_t address = 0;
    return read_field(python, holder.address, field, &address) &&
           integer_read(python, address, value);
}

static bool open_range(struct python *python, struct pandas_array *array)
{
    const struct layout *layout = python->layout;
    struct object range;
    array->storage = PANDAS_RANGE;
    return known_open_stored(python, array->object, "_range", &range) &&
           known_expect(range.type->kind_id == KIND_RANGE) &&
           read_integer(python, range, layout->range.start, &array->start) &&
           read_integer(python, range, layout->range.step, &array->step) &&
           read_integer(python, range, layout->range.length, (int64_t *)&array->length);
}

static bool open_list(struct python *python, struct object holder, const char *name,
                      struct known_items *items)
{
    struct object list;
    return known_open_stored(python, holder, name, &list) && known_open_items(python, list, items);
}

static bool open_levels(struct python *python, struct pandas_array *array)
{
    struct known_items codes;
    struct object first;
    return open_list(python, array->object, "_codes", &codes) &&
           known_open_item(python, codes, 0, &first) &&
           open_numpy(python, first, PANDAS_LEVELS, array);
}

static bool is_categorical_dtype(struct python *python, struct object object)
{
    return derives_from(python, object, "CategoricalDtype");
}

static bool is_plain_dtype(struct python *python, struct object object)
{
    return known_derives_from(python, object.type, "numpy.dtype") ||
           derives_from(python, object, "NumpyEADtype") ||
           derives_from(python, object, "StringDtype");
}

/* The ndarray of a period or of a time with a zone does not hold what pandas shows. */
static bool open_backed(struct python *python, struct pandas_array *array)
{
    struct object ndarray;
    struct object dtype;
    enum pandas_storage storage = PANDAS_OPAQUE;
    if (pandas_find_field(python, array->object, is_plain_dtype, &dtype))
        storage = PANDAS_NUMPY;
    else if (pandas_find_field(python, array->object, is_categorical_dtype, &dtype) &&
             known_open_stored(python, dtype, "_categories", &array->other))
        storage = PANDAS_CATEGORICAL;
    return pandas_find_field(python, array->object, is_ndarray, &ndarray) &&
           open_numpy(python, ndarray, storage, array);
}

static bool open_arrow(struct python *python, struct object chunked, struct pandas_array *array)
{
    if (!chunked_array_open(python, chunked, &array->chunked))
        return false;
    array->storage = array->chunked.offset_size ? PANDAS_ARROW : PANDAS_OPAQUE;
    array->length = array->chunked.length;
    return true;
}

static bool open_values(struct python *python, struct pandas_array *array)
{
    struct object object = array->object;
    struct object inner;
    if (is_ndarray(python, object))
        return open_numpy(python, object, PANDAS_NUMPY, array);
    if (derives_from(python, object, "NDArrayBacked"))
        return open_backed(python, array);
    if (derives_from(python, object, "BaseMaskedArray"))
        return known_open_stored(python, object, "_mask", &array->other) &&
               known_open_stored(python, object, "_data", &inner) &&
               open_numpy(python, inner, PANDAS_MASKED, array);
    if (known_open_stored(python, object, "_left", &inner)) { /* of intervals */
        return (is_ndarray(python, inner) ||
                pandas_find_field(python, inner, is_ndarray, &inner)) &&
               open_numpy(python, inner, PANDAS_OPAQUE, array);
    }
    return (known_open_stored(python, object, "_pa_array", &inner) ||
            known_open_stored(python, object, "_data", &inner)) &&
           open_arrow(python, inner, array);
}

bool pandas_array_open(struct python *python, struct object object, struct pandas_array *array)
{
    *array = (struct pandas_array){.object = object};
    if (derives_from(python, object, "RangeIndex"))
        return open_range(python, array);
    if (derives_from(python, object, "MultiIndex"))
        return open_levels(python, array);
    return (!pandas_is_index(python, object) ||
            known_open_stored(python, object, "_data", &array->object)) &&
           open_values(python, array);
}

/* Reads a code or a flag. */
static bool read_small(struct python *python, struct object ndarray, uint64_t index, int64_t *value)
{
    struct ndarray vector;
    return open_vector(python, ndarray, &vector) &&
           known_expect(index < vector.count && vector.dtype.item_size <= WORD) &&
           read_field(python, ndarray_locate(&vector, &index),
                      (struct field){.size = (uint32_t)vector.dtype.item_size, .is_signed = true},
                      (uint64_t *)value);
}

/* The dtype `str` has a float for a missing value, and the dtype `string` has pandas.NA. */
static const char *missing_string(struct python *python, struct object array)
{
    struct object dtype;
    struct object missing;
    return known_open_stored(python, array, "_dtype", &dtype) &&
                   known_open_stored(python, dtype, "_na_value", &missing) &&
                   missing.type->kind_id == KIND_REAL
               ? "nan"
               : "<NA>";
}

static bool print_item(struct printer *printer, const struct pandas_array *array, uint64_t index,
                       unsigned depth);

/* Prints the label that a code selects. A negative code stands for a missing value. */
static bool print_coded(struct printer *printer, struct object codes, uint64_t index,
                        struct object labels, unsigned depth)
{
    struct pandas_array array;
    int64_t code = 0;
    if (!read_small(printer->python, codes, index, &code))
        return false;
    return code < 0 ? print_text(printer, "nan")
                    : pandas_array_open(printer->python, labels, &array) &&
                          print_item(printer, &array, (uint64_t)code, depth + 1);
}

static bool print_levels(struct printer *printer, struct object multi_index, uint64_t index,
                         unsigned depth)
{
    struct python *python = printer->python;
    struct known_items levels;
    struct known_items codes;
    if (!open_list(python, multi_index, "_levels", &levels) ||
        !open_list(python, multi_index, "_codes", &codes))
        return false;
    text_append_char(printer->out, '(');
    for (uint64_t printed = 0; printed < levels.count && print_next_item(printer, &printed);) {
        struct object level;
        struct object level_codes;
        if (!known_open_item(python, levels, printed - 1, &level) ||
            !known_open_item(python, codes, printed - 1, &level_codes) ||
            !print_coded(printer, level_codes, index, level, depth))
            return false;
    }
    return print_text(printer, levels.count == 1 ? ",)" : ")");
}

static bool print_item(struct printer *printer, const struct pandas_array *array, uint64_t index,
                       unsigned depth)
{
    int64_t is_missing = 0;
    if (!known_expect(index < array->length && depth < MAX_NESTED_ARRAYS))
        return false;
    switch (array->storage) {
    case PANDAS_RANGE:
        return print_format(printer, "%" PRId64,
                            (int64_t)((uint64_t)array->start + index * (uint64_t)array->step));
    case PANDAS_MASKED:
        return read_small(printer->python, array->other, index, &is_missing) &&
               (is_missing ? print_text(printer, "<NA>")
                           : ndarray_print_item(printer, &array->ndarray, &index));
    case PANDAS_NUMPY:
        return ndarray_print_item(printer, &array->ndarray, &index);
    case PANDAS_CATEGORICAL:
        return print_coded(printer, array->ndarray.object, index, array->other, depth);
    case PANDAS_LEVELS:
        return print_levels(printer, array->object, index, depth);
    case PANDAS_ARROW:
        return chunked_array_print_string(printer, &array->chunked, index,
                                          missing_string(printer->python, array->object));
    case PANDAS_OPAQUE:
        break;
    }
    return print_format(printer, "<item of %s>", type_short_name(array->object.type));
}

bool pandas_array_print_item(struct printer *printer, const struct pandas_array *array,
                             uint64_t index)
{
    return print_item(printer, array, index, 0);
}
